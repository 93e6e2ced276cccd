defaults:
  - demo_schema
  - memory: null  # submodular
  - cyclegan: field
  - _self_
