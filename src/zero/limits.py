"""The bounds that settings and runs are checked against. Checking them needs no JAX."""

MIN_SIZE, MAX_SIZE = 2, 19  # of a board's width
HISTORY = 8  # boards that a position remembers, as many as AlphaGo Zero's input shows
RUN_VERSION = 3  # of a run directory; `run/migrations.py` says how the earlier ones differ
