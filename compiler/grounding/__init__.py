"""From a program to a world: loops are unrolled, and each statement becomes ground constraints."""
