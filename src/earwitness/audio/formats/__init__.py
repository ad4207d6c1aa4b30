"""What the bytes of each kind of file show: where its audio lies, and what is wrong with it."""
