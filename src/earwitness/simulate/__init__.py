"""Noise, rooms, lines, codecs and distortions: the one chain that everything is degraded with."""
