"""Search: beliefs about the unseen cards, roll-outs, action values, and the agents that use them."""
