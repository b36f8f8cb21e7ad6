"""Training: rounds of games against a curriculum, and the session that records them. Start at `trainer`."""
