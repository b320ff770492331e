"""The environments. Reach them through `euchre_v0`, `gymnasium.make` or `Batch`."""
