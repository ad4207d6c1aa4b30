"""The command line, which only parses, calls and prints."""

import os

# Tasks run side by side, each on one thread. OpenBLAS's own threads would only spin while the command starts.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
