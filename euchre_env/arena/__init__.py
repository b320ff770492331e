"""Matches, ratings and style reports."""
