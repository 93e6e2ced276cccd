defaults:
  - retrain_schema
  - memory: null  # the parent's
  - cyclegan: field
  - _self_
