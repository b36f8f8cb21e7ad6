"""The `neural` learner. Its settings can be read without PyTorch, which the other modules need."""
