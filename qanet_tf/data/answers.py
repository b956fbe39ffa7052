"""Finding an answer in its paragraph when the file's offset is missing or off."""

import re


def locate(answer: str, context: str, stated: int | None) -> int | None:
    """Where `answer` starts in `context`: nearest to the stated offset, or else the first whole-word occurrence."""
    if stated is not None and stated >= 0:
        if context.startswith(answer, stated):
            return stated
        found = [context.rfind(answer, 0, stated + len(answer)), context.find(answer, stated)]
        return min((start for start in found if start >= 0), key=lambda start: abs(start - stated), default=None)
    if (first := context.find(answer)) < 0:
        return None
    whole = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)").search(context, first)
    return whole.start() if whole else first
