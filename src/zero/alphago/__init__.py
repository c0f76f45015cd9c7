"""The 2016 AlphaGo: its rollouts, its judges of a leaf, and the pipeline that trains it."""
