"""The continual-learning benchmarks of the two papers behind drivecl.

`loop.py` trains. Each file in `methods/` is a way not to forget, and each in `benchmarks/` an experiment.
"""
