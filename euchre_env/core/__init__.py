"""Compiled kernels on arrays of game records. Internal: use `Game`, `Batch` and the environments."""
