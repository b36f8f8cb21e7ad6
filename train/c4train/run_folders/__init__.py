"""A run on disk: how its folder is made, locked, pruned, read and listed. Start at `run`."""
