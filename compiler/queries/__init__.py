"""The questions asked of a world: compile, solve, check, explain and infer."""
