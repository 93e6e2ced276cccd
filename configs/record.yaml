defaults:
  - record_schema
  - sim: builtin
  - scenario: normal
  - _self_
