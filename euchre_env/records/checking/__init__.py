"""Check and score a written deal, whatever format it came in."""
