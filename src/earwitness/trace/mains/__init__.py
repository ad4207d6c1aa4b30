"""Mains hum: its frequency over time, jumps in its phase, and dating against a record of the grid."""
