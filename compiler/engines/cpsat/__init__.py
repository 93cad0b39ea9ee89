"""A world as a CP-SAT model, and OR-Tools to solve it."""
