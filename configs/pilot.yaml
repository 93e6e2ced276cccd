defaults:
  - pilot_schema
  - _self_
