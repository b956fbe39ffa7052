"""--restyle: training examples as people would type and lay them out, with their labels carried along."""

import dataclasses
from collections.abc import Iterator, Sequence
from random import Random
from typing import TypeVar

import numpy as np

from qanet_tf.formats.examples import Example
from qanet_tf.text.styles import QUESTION_STYLES, TEXT_STYLES, Edit, edited
from qanet_tf.text.visible import is_blank

Style = TypeVar("Style")


def restyled(examples: Sequence[Example], share: float) -> Iterator[tuple[Example, list[Edit]]]:
    """Each example with the edits of its context. That share of the questions changes, and as many of the contexts."""
    random = Random(0)
    for example in examples:
        if random.random() < share:
            example = with_question(example, _draw(QUESTION_STYLES, random)(example.question, random))
        edits = list(_draw(TEXT_STYLES, random)(example.context, random)) if random.random() < share else []
        if edits and not is_blank((changed := with_edits(example, edits)).context):
            yield changed, edits
        else:
            yield example, []


def with_question(example: Example, question: str) -> Example:
    """A style may leave nothing of a question, which then stays as it was."""
    return example if is_blank(question) else dataclasses.replace(example, question=question)


def with_edits(example: Example, edits: list[Edit]) -> Example:
    context = edited(example.context, edits)
    if not example.answers or example.answer_start is None:
        return dataclasses.replace(example, context=context)
    start, end = moved(np.array([0, len(example.answers[0])]) + example.answer_start, edits).tolist()
    return dataclasses.replace(example, context=context, answers=(context[start:end],), answer_start=start)


def moved(spans: np.ndarray, edits: list[Edit]) -> np.ndarray:
    """Where starts spans[0] and ends spans[1] lie after the edits. What is put in at a span's edge stays outside it."""
    starts, ends, sizes = np.array([(start, end, len(new)) for start, end, new in edits]).reshape(-1, 3).T
    shifts = np.append(0, np.cumsum(sizes - (ends - starts))).astype(int)
    first = spans[0] + shifts[ends.searchsorted(spans[0], "right")]
    return np.array([first, spans[1] + shifts[starts.searchsorted(spans[1])]])


def _draw(styles: dict[Style, int], random: Random) -> Style:
    return random.choices(list(styles), list(styles.values()))[0]
