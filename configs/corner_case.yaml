defaults:
  - corner_case_schema
  - cyclegan: field
  - _self_
