defaults:
  - online_stream_schema
  - _self_
