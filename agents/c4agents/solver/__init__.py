"""Perfect play: the exact solver, its books and the `perfect` player."""
