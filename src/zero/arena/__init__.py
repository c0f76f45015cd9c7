"""Matches and ratings. This package is handed its players, and builds no network."""
