# Lane keeping on a two-lane suburban highway.
name: normal
