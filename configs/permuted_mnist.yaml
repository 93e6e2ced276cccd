defaults:
  - permuted_mnist_schema
  - _self_
