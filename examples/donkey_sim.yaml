sim:
  name: gymnasium
  env: examples/donkey_sim.py:track
  kwargs: {host: 127.0.0.1, port: 9091, max_cte: 2}
  actions: [0.25]  # the throttle
  real_time: true
  hz: 20
  drive_s: 30
