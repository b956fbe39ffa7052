"""Answers located in their passage: as highlighted text, and as the middle of an attention heat map."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qanet_tf.formats.examples import Example

Span = tuple[int, int]

# (question, context) → the question's tokens, the context's tokens, and weights [C, Q] whose rows sum to 1
Attention = Callable[[str, str], tuple[list[str], list[str], np.ndarray]]

MARGIN = 600  # characters kept on each side of an answer: most SQuAD paragraphs show whole
HEAT_MAP_TOKENS = 56  # as many as fit across the page


class Piece(NamedTuple):
    text: str
    spans: list[int]  # the indices of the spans that cover it


class HeatMap(NamedTuple):
    question: list[str]
    context: list[str]
    weights: list[list[float]]  # [len(context), Q]
    gold: list[bool]  # for each of `context`
    first: int  # `context` is tokens[first : first + len(context)]
    total: int


def locate(text: str, context: str, near: int = 0) -> Span | None:
    """The occurrence of `text` closest to `near`, whole words first: a prediction file holds no offsets."""
    if not text.strip():
        return None
    # Systems that join their tokens again change the spacing and the case.
    loose = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", text)))
    for pattern in (rf"(?<!\w){re.escape(text)}(?!\w)", re.escape(text), f"(?i){loose}"):
        if spans := [match.span() for match in re.finditer(pattern, context)]:
            return min(spans, key=lambda span: abs(span[0] - near))
    return None


def answer_spans(example: Example, texts: Sequence[str | None]) -> list[Span | None]:
    """Where the first gold answer lies, and then where each of `texts` does."""
    gold = None
    if example.answers:
        start, answer = example.answer_start, example.answers[0]
        gold = locate(answer, example.context) if start is None else (start, start + len(answer))
    return [gold, *(locate(text or "", example.context, gold[0] if gold else 0) for text in texts)]


def highlight(context: str, spans: Sequence[Span | None]) -> list[Piece]:
    """The context cut at the edges of the spans, which may overlap. Text far from all of them gives way to "[…]"."""
    cuts = sorted({0, len(context), *(edge for span in spans if span for edge in span)})
    pieces = []
    for start, end in itertools.pairwise(cuts):
        covering = [index for index, span in enumerate(spans) if span and span[0] <= start < span[1]]
        text = context[start:end]
        if not covering and len(text) > 3 * MARGIN:
            text = f"{text[:MARGIN]} […] {text[-MARGIN:]}"
        pieces.append(Piece(text, covering))
    return pieces


def heat_map(example: Example, spans: Sequence[Span | None], attention: Attention) -> HeatMap | None:
    """The attention of the context tokens around the first of `answer_spans` that was found."""
    if not (example.question.strip() and example.context.strip()):
        return None
    question, tokens, weights = attention(example.question, example.context)
    edges, end = [], 0
    for token in tokens:
        start = example.context.find(token, end)
        end = end if start < 0 else start + len(token)
        edges.append((end - len(token), end))
    gold = spans[0] or (0, 0)
    focus = next((span[0] for span in spans if span), 0)
    middle = sum(end <= focus for _, end in edges)
    first = max(0, min(middle - HEAT_MAP_TOKENS // 2, len(tokens) - HEAT_MAP_TOKENS))
    shown = slice(first, first + HEAT_MAP_TOKENS)
    in_gold = [start < gold[1] and gold[0] < end for start, end in edges[shown]]
    return HeatMap(question, tokens[shown], weights[shown].tolist(), in_gold, first, len(tokens))
