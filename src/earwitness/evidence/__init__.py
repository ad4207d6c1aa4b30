"""Calibration, bounds, metrics and the verbal scale: numbers in, numbers out."""
