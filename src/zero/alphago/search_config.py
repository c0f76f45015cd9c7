"""The settings of the 2016 AlphaGo's search."""

from zero.search.config import MixConfig

__all__ = ["MixConfig"]
