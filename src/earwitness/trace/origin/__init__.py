"""What a file says of itself: its structure and tags, what they point to, and where they disagree."""
