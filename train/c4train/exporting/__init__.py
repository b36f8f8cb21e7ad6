"""Writes trained agents as files that work without c4env."""
