"""Trying every defence against a player: to prove that it holds, or to find the exceptions that make it hold."""
