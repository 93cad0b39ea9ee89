"""What follows from a world's constraints with no search."""
