"""The hands that any method learns from: dealing, seating, rewards and rollouts."""
