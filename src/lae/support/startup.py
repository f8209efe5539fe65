"""For the programs that own their process: the command line and the workflow's jobs."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Python's collector otherwise spends 0.3 s on scikit-learn's modules, at import and exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
