"""The one training loop, with its budget, checkpoints, journal and rating. It drives a task."""
