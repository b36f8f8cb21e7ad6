"""Who plays: bots, the solver, learners and checkpoints."""
