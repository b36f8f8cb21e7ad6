"""Who plays: the bots, the solver, the learners and their checkpoints."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that `c4 --help` loads none of them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
