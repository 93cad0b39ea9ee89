"""How large a world may be. Past a limit, the refusal names it and the line."""

CELLS = 4_096
SYMBOLS = 64
SMALL_GRID_CELLS = 16
SMALL_GRID_SYMBOLS = 256
GROUNDING_STEPS = 5_000_000
CLAUSES = 10_000_000
MAGNITUDE = 10**15
