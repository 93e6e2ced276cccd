defaults:
  - generative_replay_schema
  - _self_
