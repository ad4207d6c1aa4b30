"""Decoding, recordings, time ranges and simulated degradation."""
