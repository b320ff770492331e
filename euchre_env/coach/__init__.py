"""Advice for people: a search that knows when it is sure, the facts behind its choice, and words."""
