"""Learning curves: reading them from runs and sweeps, and drawing them."""
