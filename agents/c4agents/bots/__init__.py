"""The classic bots."""
