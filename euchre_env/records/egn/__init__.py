"""Euchre Game Notation: its shape and spelling, and reading and writing it."""
