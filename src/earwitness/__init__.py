"""Audio forensics in noise."""
