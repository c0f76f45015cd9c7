"""The bounds that settings are checked against. They are here so that checking needs no JAX."""

MIN_SIZE, MAX_SIZE = 2, 19  # of a board's width
HISTORY = 8  # boards that a position remembers, as many as AlphaGo Zero's input shows
