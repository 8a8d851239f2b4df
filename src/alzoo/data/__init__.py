"""Rows to tensors: the cache, splits, samplers and simulation."""
