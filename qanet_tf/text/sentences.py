"""Where sentences of plain text part, roughly."""

import re

# The space after a full stop that ends no initial, before a capital.
SENTENCE_BREAK = re.compile(r"(?<=\w\w[.?!])\s+(?=[A-Z\"“(])|(?<=\w\w[.?!][\"”)])\s+(?=[A-Z])")
