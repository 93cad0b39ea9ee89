"""A compiled search for small worlds, built from the IR. Numba is imported only when it runs."""

from gw.compiler.engines.kernel.cache import is_compiled, is_loaded
from gw.compiler.engines.kernel.engine import KernelEngine
from gw.compiler.engines.kernel.tables import supports

__all__ = ["KernelEngine", "is_compiled", "is_loaded", "supports"]
