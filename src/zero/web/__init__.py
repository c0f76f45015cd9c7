"""The board in a browser, and a run on one page."""
