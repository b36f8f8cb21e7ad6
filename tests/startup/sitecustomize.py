"""Every Python process that a test starts imports this first.

Most of them live for seconds, and would spend a quarter of that looking for garbage among the libraries' objects.
"""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
