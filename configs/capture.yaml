defaults:
  - capture_schema
  - sim: builtin
  - scenario: construction
  - _self_
