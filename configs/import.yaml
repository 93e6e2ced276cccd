defaults:
  - import_schema
  - _self_
