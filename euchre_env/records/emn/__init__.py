"""Euchre Match Notation, which wraps several games of Euchre Game Notation."""
