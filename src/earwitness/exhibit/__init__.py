"""One reading of one recording: the selection, its sounds and channels, speech, quality, background and damage."""
