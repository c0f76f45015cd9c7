"""One game in progress: the kept search, the clock, the count and the review."""
