"""From solved grids to rules that a person can read, with no pool and no training.

A candidate rule bounds one of the `measures` on one of the `scopes`. `candidates` lists those that
every grid obeys, `search` keeps those that pay for their text, and `inducing` writes the file.
"""

from gw.worlds.induction.inducing import InducedRule, Induction, induce

__all__ = ["InducedRule", "Induction", "induce"]
