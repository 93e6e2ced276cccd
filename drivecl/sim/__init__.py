"""The built-in simulator: a camera, its renderer, and the Gymnasium environments."""
