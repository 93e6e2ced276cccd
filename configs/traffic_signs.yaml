defaults:
  - traffic_signs_schema
  - _self_
