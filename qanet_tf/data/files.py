"""A question file, in any format that docs/data.md lists, becomes checked examples."""

import contextlib
import dataclasses
import gc
import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from qanet_tf.config.errors import UserError
from qanet_tf.formats.answers import locate
from qanet_tf.formats.examples import Example
from qanet_tf.formats.fields import CONTEXT, ID, Fields, Malformed, as_text, first_of, shown
from qanet_tf.formats.labels import NO_LABEL, detected_label, has_label, labels_of, marked_impossible
from qanet_tf.formats.layouts import questions_in
from qanet_tf.text.visible import is_blank

log = logging.getLogger(__name__)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A large file becomes millions of objects with no cycles, and scanning them takes a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def read_examples(path: Path, need: Literal["questions", "answers", "spans"], skip_bad: bool = False) -> list[Example]:
    """`need` is "questions" to predict, "answers" to score, and "spans" to train.

    Only training checks that answers are in their paragraphs, and `skip_bad` drops the examples that it cannot use.
    """
    examples, documents = [], []
    places: dict[tuple[str, str], str] = {}  # by id and document
    contexts: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for number, (place, fields) in enumerate(questions_in(path), 1):
        given = ""
        try:
            given = as_text(first_of(fields, ID), "id").strip()
            question = as_text(fields["question"], "question")
            context = as_text(first_of(fields, CONTEXT), "context")
            title = as_text(fields.get("title"), "title")
            document = str(fields.get("document_id") or "").removesuffix(".0")
            # The checksum keeps predictions from being scored against other questions that stand in the same rows.
            key = given or f"{number}-{zlib.crc32(' '.join(question.split()).encode()):08x}"
            if earlier := places.get((key, document)):
                raise Malformed(f"the id is used twice, at {earlier} and at {place}. Give each question its own.")
        except Malformed as error:
            raise UserError(f"{_where(path, place, given)}: {error}") from None
        places[key, document] = place
        context = contexts.setdefault(context, context)
        counts["labelled"] = counts["labelled"] or has_label(fields)

        answers, start = None, None
        try:
            if need == "answers":
                answers = tuple(text for text, _ in labels_of(fields, context))
            elif need == "spans":
                answers, start = _training_answers(fields, question, context, counts)
        except Malformed as error:
            if need == "spans" and skip_bad:
                counts["skipped"] += 1
                if counts["skipped"] == 1:
                    first_skipped = f"{_where(path, place, given)}: {error}"
                continue
            way_out = "Fix it, or pass --skip_bad_examples." if need == "spans" else "Fix it, or score another file."
            raise UserError(f"{_where(path, place, given)}: {error} {way_out}") from None
        examples.append(Example(key, question, context, answers, start, title))
        documents.append(document)

    if not examples and counts["skipped"]:
        raise UserError(f"{first_skipped} No other question in the file can be used either.")
    if not examples:
        raise UserError(f"{path}: the file holds no questions.")
    if need != "questions" and not counts["labelled"]:
        raise UserError(f"{path}, {next(iter(places.values()))}: {NO_LABEL} Every row's is blank. Fill them in.")
    if counts["repaired"]:
        log.warning("%s: repaired %d of %d answer offsets from their text.", path, counts["repaired"], counts["spans"])
    if counts["skipped"]:
        log.warning("%s: skipped %d of %d examples. The first: %s", path, counts["skipped"], number, first_skipped)
    if need == "spans" and (unanswerable := sum(example.answers == () for example in examples)):
        log.info("%s: %d of %d questions are labelled as having no answer.", path, unanswerable, len(examples))
    return _with_distinct_ids(examples, documents, Counter(key for key, _ in places))


def _with_distinct_ids(examples: list[Example], documents: list[str], uses: Counter[str]) -> list[Example]:
    """Haystack asks one question, under one id, of several documents."""
    return [
        dataclasses.replace(example, id=f"{example.id}@{document}") if uses[example.id] > 1 else example
        for example, document in zip(examples, documents, strict=True)
    ]


def _training_answers(
    fields: Fields, question: str, context: str, counts: Counter[str]
) -> tuple[tuple[str, ...], int | None]:
    """The answers, led by the first that is in the paragraph, in its spelling there, and where that one starts."""
    if is_blank(question) or is_blank(context):
        raise Malformed(f"the {'question' if is_blank(question) else 'context'} is empty.")
    labels = labels_of(fields, context)
    if "detected_answers" in fields and (detected := detected_label(fields["detected_answers"], context)):
        labels = [detected, *(label for label in labels if label[0] != detected[0])]
    if marked_impossible(fields) == bool(labels):
        raise Malformed(f"is_impossible is {'true, but it has an' if labels else 'false, but it has no'} answer.")
    if not labels:
        return (), None

    for index, (text, stated) in enumerate(labels):
        if stated is not None and stated >= 0:
            stated += len(text) - len(text.lstrip())
        if span := locate(text.strip(), context, stated):
            start, end = span
            counts["spans"] += 1
            counts["repaired"] += start != stated
            return (context[start:end], *[other for other, _ in labels[:index] + labels[index + 1 :]]), start
    raise Malformed(f"the answer {shown(labels[0][0])} is not in its paragraph.")


def _where(path: Path, place: str, given_id: str) -> str:
    return f"{path}, question {shown(given_id)[1:-1]}" if given_id else f"{path}, {place}"
