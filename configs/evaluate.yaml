defaults:
  - evaluate_schema
  - sim: builtin
  - scenario: null  # all that the lineage learned from, and construction
  - _self_
