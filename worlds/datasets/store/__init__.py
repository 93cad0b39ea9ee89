"""The dataset format: its manifest and arrays, reading them, and writing them safely."""
