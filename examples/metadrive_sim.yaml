# Run from the repository's root, with sim.python set to MetaDrive's own Python.
sim:
  name: gymnasium
  env:
    - examples/metadrive_roads.py:Normal-v0
    - examples/metadrive_roads.py:Closure-v0
  steering_positive: left
  lock_deg: 40
  copies: 2
