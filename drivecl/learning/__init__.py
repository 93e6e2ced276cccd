"""PilotNet, its training loop, the replay memory and CycleGAN."""
