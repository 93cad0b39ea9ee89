"""A world as clauses, and CaDiCaL to solve them."""
