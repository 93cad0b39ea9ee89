"""How the kernel's functions are compiled. None allocates, and none holds the GIL."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import extending

from gw.compiler.engines.kernel.layouts import Clauses

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba is only partly annotated, so the kernel reaches it through these untyped names.
jit: Any = numba
extend: Any = extending

# Without the runtime, passing an array costs no atomic reference count.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    return cast(Function, extend.register_jitable(forceinline=True, **_OPTIONS)(function))


def called(function: Function) -> Function:
    return cast(Function, extend.register_jitable(**_OPTIONS)(function))


def by_layout(for_clauses: Callable[..., Any], for_network: Callable[..., Any]) -> Any:
    """One name for two functions, chosen at compile time by the type of the first argument."""

    def either(*arguments: Any) -> Any:
        raise NotImplementedError("this runs only in compiled code")

    def choose(*arguments: Any) -> Callable[..., Any]:
        return for_clauses if arguments[0].instance_class is Clauses else for_network

    extend.overload(either, strict=False, jit_options={"forceinline": True, **_OPTIONS})(choose)
    return either


@contextmanager
def _configured(**settings: object) -> Iterator[None]:
    """Change Numba's settings for the kernel alone, not for the rest of the user's program."""
    usual = {name: getattr(jit.config, name) for name in settings}
    vars(jit.config).update(settings)
    try:
        yield
    finally:
        vars(jit.config).update(usual)


def entry_point(function: Function, signature: tuple[Any, ...], folder: Path | None) -> Function:
    """Compile a function that Python calls, or load it from the folder."""
    # Loops here are short or vectorised by hand, so vectorising them only costs time.
    with _configured(CACHE_DIR=str(folder or ""), LOOP_VECTORIZE=False):
        dispatcher = jit.njit(nogil=True, cache=folder is not None, **_OPTIONS)(function)
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return cast(Function, dispatcher)
