"""Round robins. Begin with `round_robin.py`."""
