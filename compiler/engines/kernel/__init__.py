"""A compiled search for small worlds, built from the IR. Numba is imported only when it runs."""

from gw.compiler.engines.kernel.cache import LOADING_SECONDS, seconds_to_start
from gw.compiler.engines.kernel.engine import KernelEngine
from gw.compiler.engines.kernel.tables import drafting, supports

__all__ = ["LOADING_SECONDS", "KernelEngine", "drafting", "seconds_to_start", "supports"]
