"""The rules, as compiled kernels on a game record. Python code holds `Games` or a `OneGame`."""
