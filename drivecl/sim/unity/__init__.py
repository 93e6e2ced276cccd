"""The bridge to the Unity project in `unity_env/`, on ML-Agents' own Python package."""

from drivecl.errors import require_extra

require_extra("unity", "mlagents_envs")

from drivecl.sim.unity.protobuf import rebuild_message_modules  # noqa: E402

rebuild_message_modules()
