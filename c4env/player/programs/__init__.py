"""Other people's programs as players, each in a confined process of its own. Begin with `program.py`."""
