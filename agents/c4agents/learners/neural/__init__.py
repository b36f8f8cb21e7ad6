"""The `neural` learner. Its settings and hyperparameters can be read without PyTorch."""
