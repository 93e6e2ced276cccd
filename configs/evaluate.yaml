defaults:
  - evaluate_schema
  - sim: builtin
  - scenario: null  # those that the lineage has met, and construction
  - _self_
