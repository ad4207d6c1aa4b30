"""Finding where the microphone changes within a recording."""
