"""Looking ahead with a network, on a whole batch of positions at a time."""
