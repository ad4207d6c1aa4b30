"""Enrolling devices, and saying which of them made a recording."""
