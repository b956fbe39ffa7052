"""Settings as dataclasses, and the flags and commands made from them."""
