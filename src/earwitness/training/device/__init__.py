"""The recipes of the device models."""
