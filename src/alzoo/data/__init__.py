"""Rows to tensors: labels, splits, the cache, samplers and simulation."""
