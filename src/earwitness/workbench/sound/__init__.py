"""Any moment of a recording of any length, at once: as a picture, and to listen to."""
