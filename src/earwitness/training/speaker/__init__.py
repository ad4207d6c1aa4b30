"""Training and calibrating speaker engines, and the speech detector."""
