"""The case file, and running it."""
