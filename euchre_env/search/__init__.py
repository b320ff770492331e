"""Search: action values by roll-outs, beliefs about the unseen cards, and the agents that use them."""
