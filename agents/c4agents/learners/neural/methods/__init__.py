"""The ways to train a network. Each says how to explore, and what the loss is. Start at `objective`."""
