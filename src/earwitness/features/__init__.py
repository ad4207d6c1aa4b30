"""Spectra, cepstra, voice activity, quality measures and the Gaussian mixture."""
