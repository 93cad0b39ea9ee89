"""How the kernel's functions are compiled. None allocates, and none holds the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import extending

from gw.compiler.kernel import cache
from gw.compiler.kernel.layouts import Clauses

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Numba is only partly annotated.
jit: Any = numba
extend: Any = extending

# Without the runtime, passing an array costs no atomic reference count.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: _Function) -> _Function:
    return cast(_Function, extend.register_jitable(forceinline=True, **_OPTIONS)(function))


def called(function: _Function) -> _Function:
    return cast(_Function, extend.register_jitable(**_OPTIONS)(function))


def by_layout(for_clauses: Callable[..., Any], for_network: Callable[..., Any]) -> Any:
    """One name for two functions, chosen at compile time by the type of the first argument."""

    def either(*arguments: Any) -> Any:
        raise NotImplementedError("this runs only in compiled code")

    @extend.overload(either, strict=False, jit_options={"forceinline": True, **_OPTIONS})
    def choose(*arguments: Any) -> Callable[..., Any]:
        return for_clauses if arguments[0].instance_class is Clauses else for_network

    return either


def entry_point(signatures: list[tuple[Any, ...]]) -> Callable[[_Function], _Function]:
    """Compile a function that Python calls, or load it from the cache."""

    def compile_now(function: _Function) -> _Function:
        folder, usual = cache.folder(), jit.config.CACHE_DIR
        jit.config.CACHE_DIR = str(folder or usual)
        try:
            dispatcher = jit.njit(nogil=True, cache=folder is not None, **_OPTIONS)(function)
        finally:
            jit.config.CACHE_DIR = usual
        for signature in signatures:
            dispatcher.compile(signature)
        dispatcher.disable_compile()
        return cast(_Function, dispatcher)

    return compile_now
