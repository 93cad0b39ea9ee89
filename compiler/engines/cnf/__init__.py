"""A world as clauses."""

from gw.compiler.engines.cnf.encoder import CnfEncoder, encode

__all__ = ["CnfEncoder", "encode"]
