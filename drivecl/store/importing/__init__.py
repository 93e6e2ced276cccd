"""Recordings of other cars and simulators become sessions. Each format only has to give a `rows.Log`."""
