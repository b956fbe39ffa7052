"""Users' files, as examples and as text."""
