defaults:
  - augment_schema
  - cyclegan: field
  - _self_
