"""Learning from a data set of games, and measuring a model on held-out ones."""
