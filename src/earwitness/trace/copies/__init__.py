"""Speech that occurs twice: found by hashing the waveform, and confirmed by the agreement of its phase."""
