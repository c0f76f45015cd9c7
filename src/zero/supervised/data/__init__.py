"""Data sets of games, from people's records or from a run's self-play."""
