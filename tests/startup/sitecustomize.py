"""On the PYTHONPATH of the tests' subprocesses, which would each spend seconds searching their imports for garbage."""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
