"""Search on a model: beliefs about the unseen cards, `master`, and advice."""
