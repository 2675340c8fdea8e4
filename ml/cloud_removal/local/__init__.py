"""The default method: a trend and a nearest-neighbour Gaussian process, fitted in each window."""
