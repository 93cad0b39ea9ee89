"""Puzzles for language models: prompts, the answers in their responses, and rewards."""
