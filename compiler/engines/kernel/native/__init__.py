"""The code that Numba compiles. Call `cache.load` before importing any of it."""
