"""Proving what a dataset claims, and what it scores with no learning."""
