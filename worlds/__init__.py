"""Bundled worlds, datasets, pictures and the formats of other tools."""
