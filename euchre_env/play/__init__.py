"""The agent interface, seating, and the loop that plays games on."""
