"""Files, deadlines, workers, random draws and TOML. Nothing here knows of grids."""
