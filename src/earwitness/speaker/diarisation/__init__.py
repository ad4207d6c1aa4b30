"""Who speaks when, within one recording."""
