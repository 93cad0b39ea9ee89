"""A compiled search for small worlds, built from the IR. Numba is imported only when it runs."""

from gw.compiler.kernel.cache import is_compiled, is_loaded
from gw.compiler.kernel.engine import KernelEngine
from gw.compiler.kernel.tables import supports

__all__ = ["KernelEngine", "is_compiled", "is_loaded", "supports"]
