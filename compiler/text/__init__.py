"""Reading typed puzzles, and writing a compiled world."""
