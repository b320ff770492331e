"""Follow a written deal of any format, and work out its cards and its faults."""
