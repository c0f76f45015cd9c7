"""All that only the 2016 AlphaGo needs: its planes, networks, search and training pipeline."""
