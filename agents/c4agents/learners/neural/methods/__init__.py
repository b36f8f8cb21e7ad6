"""The ways to train a network, each with its settings. Start at `method`.

A config reads those settings, so no file here imports PyTorch: they work with the tensors that they are given.
"""
