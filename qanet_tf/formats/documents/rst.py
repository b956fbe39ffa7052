"""reStructuredText, with the directives and roles that Sphinx adds to it."""

import math
import re

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from qanet_tf.formats.documents.builder import TextBuilder
from qanet_tf.formats.documents.document import Document

_SETTINGS = {
    "file_insertion_enabled": False,  # or a document could name any file or URL, and have it read
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": math.inf,
    "syntax_highlight": "none",
}
_DIRECTIVE = re.compile(
    r"^(?P<indent> *)\.\. +(?P<name>[\w:+-]+?) ?::(?P<argument> .*|$)"
    r"(?P<options>(?:\n(?P=indent) +:[\w-]+:(?: .*|$))*)",
    re.MULTILINE,
)
_TABLES_AND_FIGURES = {"table", "list-table", "csv-table", "figure"}
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "math"}
_NO_TEXT = {"contents", "currentmodule", "default-role", "highlight", "image", "include", "index", "literalinclude"}
_NO_TEXT |= {"meta", "raw", "role", "sectnum", "tabularcolumns", "testcleanup", "testsetup", "toctree"}
_ROLE = re.compile(r":[\w:+.-]+:`[~!]?(.*?)(?:\s<[^<>]*>)?`", re.DOTALL)
_UNSEEN = (nodes.comment, nodes.substitution_definition, nodes.system_message, nodes.image, nodes.footnote_reference)
_TAGS = {
    **dict.fromkeys(("paragraph", "title", "caption", "attribution", "line_block"), "p"),
    **dict.fromkeys(("literal_block", "doctest_block"), "pre"),
    **dict.fromkeys(("line", "label", "classifier"), "div"),
    **dict.fromkeys(("definition_list", "field_list", "option_list"), "dl"),
    **dict.fromkeys(("entry", "field_name", "field_body", "option_group", "description"), "td"),
    **dict.fromkeys(("row", "field", "option_list_item"), "tr"),
    **{"bullet_list": "ul", "enumerated_list": "ol", "list_item": "li", "term": "dt", "definition": "dd"},
    "table": "table",
}


def read_rst(file: str, text: str) -> Document:
    # docutils would also count a form feed, and some others, as the end of a line.
    lines = [" ".join(line.splitlines()) for line in re.split(r"\r\n?|\n", text)]
    source = _DIRECTIVE.sub(_without_directive, "\n".join(lines))
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(_SETTINGS)
    tree = utils.new_document(file, settings)
    Parser().parse(source, tree)  # and no transforms, in which substitutions within substitutions can grow without end
    visitor = _Visitor(tree, source.split("\n"))
    tree.walkabout(visitor)
    return visitor.builder.document(file)


def _without_directive(match: re.Match[str]) -> str:
    """Plain markup on as many lines. docutils drops the whole body of a directive that it does not know."""
    name = match["name"].lower()
    if name in _TABLES_AND_FIGURES:
        return match[0]
    plain = (
        ".. a comment" if name in _NO_TEXT else "::" if name in _CODE else f"{name.capitalize()}:{match['argument']}"
    )
    return match["indent"] + plain + "\n" * match["options"].count("\n")


class _Visitor(nodes.NodeVisitor):
    def __init__(self, document: nodes.document, lines: list[str]) -> None:
        super().__init__(document)
        self.builder, self._lines, self._line = TextBuilder(), lines, 1
        self._first_lines: list[int] = []  # of the open elements

    def dispatch_visit(self, node: nodes.Node) -> None:
        if isinstance(node, _UNSEEN):
            raise nodes.SkipNode
        if isinstance(node, nodes.Text | nodes.problematic | nodes.substitution_reference):
            self.builder.write(self._text(node), self._line)
            self._line += node.astext().count("\n")
            raise nodes.SkipNode
        if isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Inline):
            self._line = self._first_line(node)
        if isinstance(node, nodes.option) and node is not node.parent[0]:
            self.builder.write(", ", self._line)
        elif isinstance(node, nodes.option_argument):
            self.builder.write(node["delimiter"], self._line)
        self._first_lines.append(self._line)
        self.builder.open(_TAGS.get(type(node).__name__, ""), node.get("start", 1))

    def dispatch_departure(self, node: nodes.Node) -> None:
        first_line = self._first_lines.pop()
        if isinstance(node, nodes.reference):  # its address may run over a line break, and is not in its text
            self._line = first_line + node.rawsource.count("\n")
        self.builder.close(_TAGS.get(type(node).__name__, ""))

    def _text(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.substitution_reference):
            return self.document.substitution_defs.get(node["refname"], node).astext().replace("\n", " ")
        unknown_role = isinstance(node, nodes.problematic) and _ROLE.fullmatch(node.astext())
        return unknown_role[1] if unknown_role else node.astext()

    def _first_line(self, node: nodes.TextElement) -> int:
        """docutils gives some elements a line that is near their first, and others none, so look for their text."""
        near = node.line or node.parent.line or self._line
        opening = (node.rawsource or node.astext()).partition("\n")[0].strip()
        for distance in range(30):
            for line in (near - distance, near + distance):
                if 0 < line <= len(self._lines) and opening in self._lines[line - 1]:
                    return line
        return near
