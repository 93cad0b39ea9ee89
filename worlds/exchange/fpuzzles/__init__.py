"""The format of f-puzzles, which SudokuPad reads too."""
