"""The run format: its manifest, checkpoints and stored scores."""
