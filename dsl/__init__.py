"""The rule language: grammar, syntax tree and diagnostics."""

from gw.dsl.diagnostics import Diagnostic, InputError, Span

__all__ = ["Diagnostic", "InputError", "Span"]
