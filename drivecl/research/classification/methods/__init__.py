"""Ways not to forget. Each is a `Method`, and several can act in one training."""
