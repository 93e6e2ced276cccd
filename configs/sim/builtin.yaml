# The compiled renderer. It needs no display or GPU.
name: builtin
