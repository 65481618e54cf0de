"""Where the process starts. Nothing slow is imported until Ctrl-C can be caught."""

import gc
import os
import signal
import sys


def start() -> int:
    try:
        # threadpoolctl cannot hold Apple's BLAS to one thread, which has to be told before NumPy loads it.
        os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
        gc.set_threshold(50_000)  # imports make many objects and little garbage
        # Being told to stop then unwinds as an error does, so that no temporary file is left.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        from pictree._cli.main import main

        return main()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        gc.freeze()  # or Python would go through all of those objects once more as it exits
