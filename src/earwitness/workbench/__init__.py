"""A local server and its page, on which a whole case is done. It calls the API, and judges nothing itself."""
