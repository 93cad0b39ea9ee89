"""Slot initializers: loading a world's possibilities into slots, and running programs on them."""
