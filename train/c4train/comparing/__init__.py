"""`compare`: players, runs and sweeps on the same positions and openings, and which of their differences are real."""
