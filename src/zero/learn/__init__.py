"""Learning from examples: the heads, the loss, the optimiser and the gradient step."""
