"""A run of any method: its loop, budget, folder, checkpoints, metrics and evaluations."""
