defaults:
  - compare_schema
  - sim: builtin
  - scenario: null  # all that either lineage learned from, and construction
  - _self_
