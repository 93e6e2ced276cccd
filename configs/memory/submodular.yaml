# k-medoids on unit-length features in each steering bin, with shares by the square root of a bin's size.
method: submodular
