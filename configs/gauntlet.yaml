defaults:
  - gauntlet_schema
  - cyclegan: field
  - _self_
