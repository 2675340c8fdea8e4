"""The paper's method: one exact Gaussian process for each band, on a sample of the whole scene."""
