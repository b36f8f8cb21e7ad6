"""How an agent is stored and loaded: checkpoints, their claims and exceptions, and the built-in agents."""
