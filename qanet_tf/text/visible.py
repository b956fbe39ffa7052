"""Which characters are text, and which only stand between it."""

import re

# Control characters, zero-width spaces, byte-order marks and lone surrogates count as white space.
VISIBLE = r"[^\s\x00-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]"
_VISIBLE = re.compile(VISIBLE)


def is_blank(text: str) -> bool:
    """Whether `text` has no tokens."""
    return not _VISIBLE.search(text)
