defaults:
  - train_schema
  - memory: null  # submodular
  - _self_
