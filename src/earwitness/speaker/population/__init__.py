"""Calibration and validation on a population that suits the case."""
