"""How many grids a world has."""

from gw.compiler.counting.totals import Count, count

__all__ = ["Count", "count"]
