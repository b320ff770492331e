"""Errors, files, progress and intervals: nothing here knows about Euchre."""
