"""Any Gymnasium environment with a camera, as an `Environment`.

It always runs in a process of its own. So it may use another Python, what it prints cannot spoil a result,
and a crash or a hang of it can be named.
"""
