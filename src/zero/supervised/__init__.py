"""The task of learning from game records: data sets, and measures on held-out games."""
