"""HTML: the text that a browser would show, without the page's navigation."""

import re
from collections.abc import Iterator

import turbohtml
from turbohtml import Comment, Element, Node, Text

from qanet_tf.formats.documents.builder import TextBuilder
from qanet_tf.formats.documents.document import Document

_UNSEEN = frozenset({"script", "style", "template", "noscript", "noembed", "noframes", "iframe", "svg", "nav"})
_UNSEEN |= {"annotation", "annotation-xml"}  # the source of a MathML formula
# By HTML's rules these would stay open, and hold the rest of the page.
_EMPTY_XHTML_ELEMENT = re.compile(rb"<(iframe|script|style|textarea|title)\b[^<>]*/>")
_NO_DISPLAY = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def read_html(file: str, markup: bytes | str) -> Document:
    if isinstance(markup, bytes):
        markup = _EMPTY_XHTML_ELEMENT.sub(rb"\g<0></\1>", markup)
    builder, line = TextBuilder(), 1
    # The parser knows the lines of tags alone, so those of text are counted on from the last tag.
    for node, is_end in _walk(turbohtml.parse(markup, source_locations=True, allow_declarative_shadow_roots=False)):
        if isinstance(node, Element):
            if is_end:
                builder.close(node.tag)
            else:
                start = str(node.attrs.get("start")) if node.tag == "ol" else ""
                builder.open(node.tag, int(start) if start.isdecimal() else 1)
            line = _line_after_tag(node, is_end) or line
        elif isinstance(node, Text | Comment):
            if isinstance(node, Text):
                builder.write(node.data.replace("\xad", ""), line)  # a soft hyphen shows only at the end of a line
            line += node.data.count("\n")
    return builder.document(file)


def _walk(root: Node) -> Iterator[tuple[Node, bool]]:
    """Each node in reading order, and each element again at its end. Of an unseen element, only the two ends."""
    stack = [(root, False)]
    while stack:
        node, is_end = stack.pop()
        yield node, is_end
        if is_end:
            continue
        if isinstance(node, Element):
            stack.append((node, True))
            if _is_unseen(node):
                continue
        stack += [(child, False) for child in reversed(node.children)]


def _is_unseen(element: Element) -> bool:
    attrs = element.attrs
    return element.tag in _UNSEEN or (
        bool(attrs)
        and (
            ("hidden" in attrs and attrs["hidden"] != "until-found")
            or attrs.get("role") == "navigation"
            or "headerlink" in (attrs.get("class") or ())  # the ¶ after each heading of Sphinx and MkDocs
            or bool(_NO_DISPLAY.search(str(attrs.get("style"))))
        )
    )


def _line_after_tag(element: Element, is_end: bool) -> int | None:
    """None for a tag that the source leaves out."""
    location = element.source_location
    if location is None:
        return None
    if is_end:
        return location.end_tag.end_line if location.end_tag else None
    if element.tag == "pre" and element.children and isinstance(first := element.children[0], Text):
        # The parser drops a line break right after <pre>, so count back from the next tag.
        end = location.end_tag.start_line if location.end_tag else None
        if following := (element.children[1].source_line if len(element.children) > 1 else end):
            return following - first.data.count("\n")
    return location.start_tag.end_line
