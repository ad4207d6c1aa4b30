"""Who is speaking: engines, voices, comparison, validation and search."""
