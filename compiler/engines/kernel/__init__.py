"""A compiled search for small worlds, built from the IR. Numba is imported only when it runs."""

from gw.compiler.engines.kernel.cache import COMPILE_SECONDS, is_compiled, is_loaded
from gw.compiler.engines.kernel.engine import KernelEngine
from gw.compiler.engines.kernel.tables import supports

__all__ = ["COMPILE_SECONDS", "KernelEngine", "is_compiled", "is_loaded", "supports"]
