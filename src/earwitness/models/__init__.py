"""The model file format, hub downloads and the shipped weights."""
