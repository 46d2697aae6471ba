"""Two sets of rows in memory, with no monitor file and no warehouse."""
