"""Parse a command line, call `drivecl.Store`, print the result and give an exit status."""
