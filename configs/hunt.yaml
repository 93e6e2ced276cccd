defaults:
  - hunt_schema
  - sim: builtin
  - scenario: null  # as in evaluate
  - _self_
