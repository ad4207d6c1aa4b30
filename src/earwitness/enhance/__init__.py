"""Separation of two microphones, and denoisers."""
