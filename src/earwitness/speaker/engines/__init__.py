"""Extractors of speaker embeddings, and the back end that scores them."""
