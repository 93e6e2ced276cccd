"""Copy frames into other weathers with CycleGAN."""
