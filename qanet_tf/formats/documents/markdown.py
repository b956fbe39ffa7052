"""Markdown, by way of HTML in which all text is on the line that it had."""

import functools
import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, backtick
from markdown_it.token import Token

from qanet_tf.formats.documents.document import Document
from qanet_tf.formats.documents.html import read_html

_FRONT_MATTER = re.compile(r"\A---(\r?\n(?:\w.*\n(?:[^\n]+\n)*?))---(?=\r?\n)")
_BARE_TAG = re.compile(r"<(?!(?:br|wbr|hr|p|li)>)([\w-]+)>")
_WITH_TEXT = ("inline", "html_block", "code_block", "fence")


def read_markdown(file: str, text: str) -> Document:
    parser, pieces, line = _parser(), [], 0
    for token in parser.parse(_FRONT_MATTER.sub(r"```\1```", text)):
        if token.type == "inline":
            _keep_placeholders(token)
        html = parser.renderer.render([token], parser.options, {})
        if token.type not in _WITH_TEXT:
            html = html.strip()
        if token.map:
            html = "\n" * (token.map[0] + (token.type == "fence") - line) + html
        pieces.append(html)
        line += html.count("\n")
    return read_html(file, "".join(pieces))


def _keep_placeholders(inline: Token) -> None:
    """A bare tag that its paragraph never closes is text, as in List<T>. A <style> would hide the rest of the file."""
    tags = [child for child in inline.children or () if child.type == "html_inline"]
    written = {tag.content.lower() for tag in tags}
    for tag in tags:
        if (bare := _BARE_TAG.fullmatch(tag.content.lower())) and f"</{bare[1]}>" not in written:
            tag.type = "text"


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 50}).enable(["table", "strikethrough"])
    parser.inline.ruler.at("backticks", _code_span_with_line_breaks)
    return parser


def _code_span_with_line_breaks(state: StateInline, silent: bool) -> bool:
    start, tokens = state.pos, len(state.tokens)
    matched = backtick(state, silent)
    if len(state.tokens) > tokens and "\n" in (source := state.src[start : state.pos]):
        state.tokens[-1].content = source.strip("`")
    return matched
