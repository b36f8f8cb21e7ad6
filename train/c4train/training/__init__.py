"""Training: rounds of games, the run folder, and what is written to it."""
