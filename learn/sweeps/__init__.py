"""Experiments: many runs from one TOML file, on this machine or through Slurm."""
