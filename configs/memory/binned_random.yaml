# A uniform sample in each steering bin, with equal shares.
method: binned_random
