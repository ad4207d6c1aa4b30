"""Letting the page go first where cores are few."""

import os
import sys
import threading

NICENESS = 10


def step_back() -> None:
    """Lower the priority of this thread, and of those that it starts. Only Linux has one for each thread."""
    if sys.platform == "linux":
        own = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, own, max(os.getpriority(os.PRIO_PROCESS, own), NICENESS))
