"""The questions asked of a world: solve, check, explain and infer."""
