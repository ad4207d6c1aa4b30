"""Where a recording came from, and what has been done to it."""
