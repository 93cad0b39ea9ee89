"""Making a dataset: choosing its worlds, and digging its rows."""
