"""The report: numbers and examples, poured into templates/report.html."""

from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np

from qanet_tf.formats.examples import Example
from qanet_tf.scoring.breakdowns import RESAMPLES, breakdowns, confusion, first_answer, intervals, length_histogram
from qanet_tf.scoring.metrics import question_scores
from qanet_tf.scoring.passages import Attention, answer_spans, heat_map, highlight

EXAMPLES_PER_GROUP = 4


def example_groups(right: np.ndarray) -> list[tuple[int | None, int, list[int]]]:
    """(file, how many questions, a seeded sample of them) from `right` [questions, files].

    For each file, the questions that it gets right and another, if there is another, gets wrong.
    Then, for the file None, those that all get wrong.
    """
    files, rng = right.shape[1], np.random.default_rng(0)
    contested = ~right.all(axis=1) | (files == 1)
    groups: dict[int | None, np.ndarray] = {file: right[:, file] & contested for file in range(files)}
    groups[None] = right.sum(axis=1) == 0
    return [
        (file, int(chosen.sum()), rng.permutation(np.flatnonzero(chosen))[:EXAMPLES_PER_GROUP].tolist())
        for file, chosen in groups.items()
    ]


def render_page(
    title: str,
    examples: Sequence[Example],
    names: Sequence[str],
    predictions: Sequence[Mapping[str, str]],
    attention: Attention | None = None,
) -> str:
    """One HTML page that needs no other file, and is the same whenever its inputs are."""
    scores = 100 * np.stack([question_scores(examples, file) for file in predictions], axis=1)  # [questions, files, 3]
    # Resampling each question's difference pairs the files, which is tighter than comparing their two intervals.
    estimates = intervals(np.concatenate([scores, scores[:, 1:] - scores[:, :1]], axis=1)).tolist()

    def case(index: int) -> dict[str, Any]:
        example = examples[index]
        texts = [file.get(example.id) for file in predictions]
        spans = answer_spans(example, texts)
        return {
            "example": example,
            "answers": list(zip(texts, spans[1:], scores[index].tolist(), strict=True)),
            "pieces": highlight(example.context, spans),
            "heat": heat_map(example, spans, attention) if attention else None,
        }

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("qanet_tf.scoring"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"commas": "{:,}".format, "tenths": "{:.1f}".format}
    return templates.get_template("report.html").render(
        title=title,
        names=names,
        questions=len(examples),
        unanswerable=sum(not example.answers for example in examples),
        missing=[sum(example.id not in file for example in examples) for file in predictions],
        resamples=RESAMPLES,
        estimates=estimates[: len(names)],
        differences=estimates[len(names) :],
        confusions=[confusion(examples, file) for file in predictions],
        breakdowns=breakdowns(examples, scores[:, :, 1]),
        true_lengths=length_histogram(map(first_answer, examples)),
        predicted_lengths=[length_histogram(file.values()) for file in predictions],
        groups=[(file, count, [*map(case, sample)]) for file, count, sample in example_groups(scores[:, :, 0] > 0)],
    )
