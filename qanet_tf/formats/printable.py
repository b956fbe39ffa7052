"""Users' text, and their files' names, in a form that is safe to print."""

import re


def one_line(text: str) -> str:
    """With no control character of the text left to act on the terminal."""
    return re.sub(r"\s+", " ", "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text))
