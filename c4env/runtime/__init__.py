"""Compiles the hot functions and runs them on threads. It knows nothing of the game. Start at `kernels`."""
