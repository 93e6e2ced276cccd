# The paper's eqs. 10-12 in each steering bin, with equal shares.
method: paper
