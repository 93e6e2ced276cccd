# A uniform sample.
method: random
