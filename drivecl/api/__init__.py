"""The Python interface. Each command is one method of `workspace.Store`."""
