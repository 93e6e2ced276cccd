"""The training loop and its recipes, the replay memory and the weather copies."""
