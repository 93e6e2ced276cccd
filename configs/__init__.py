"""Hydra config groups, installed as `drivecl.configs`."""
