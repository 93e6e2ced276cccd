defaults:
  - ewc_replay_schema
  - _self_
