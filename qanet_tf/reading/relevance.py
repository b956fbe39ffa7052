"""The chance that a text is unrelated to the question: a clear miss.

A model's no-answer probability is also high for hard questions about the right text. Whether the question's rarer words
occur near the answer tells the two apart, and a logistic regression weighs both.
"""

import math
from collections.abc import Sequence

from qanet_tf.data.corpus import Corpus
from qanet_tf.reading.confidence import logistic, logit
from qanet_tf.reading.spans import Reading
from qanet_tf.text.lexicon import RAREST_ROW, STEM_LETTERS
from qanet_tf.text.word_table import UNKNOWN, WordTable

REACH = 128  # tokens on each side of the answer; a long text holds most words somewhere
COMMON_WORDS = 100  # the most frequent, which any text has


def unrelated_terms(corpus: Corpus, readings: Sequence[Reading], table: WordTable) -> list[tuple[float, ...]]:
    """For each reading, the inputs of the regression. One with no span has none."""
    lower = [word.lower() for word in corpus.words]
    terms: list[tuple[float, ...]] = []
    for reading, (low, high), question in zip(
        readings, corpus.contexts.tolist(), corpus.questions.tolist(), strict=True
    ):
        if not reading.spans:
            terms.append(())
            continue
        best = reading.spans[0]
        near = corpus.ids[max(low + best.first - REACH, low) : min(low + best.last + 1 + REACH, high)]
        stems = {lower[word][:STEM_LETTERS] for word in near.tolist()}
        asked = sorted({lower[word] for word in corpus.ids[slice(*question)].tolist() if lower[word][0].isalnum()})
        found = missing = 0.0
        for word, row in zip(asked, table.lookup(asked).tolist(), strict=True):
            if word[:STEM_LETTERS] in stems:
                found += _rarity(row)
            else:
                missing += _rarity(row)
        terms.append((1.0, logit(reading.no_answer), math.log1p(found), math.log1p(missing)))
    return terms


def with_unrelated(reading: Reading, terms: Sequence[float], weights: Sequence[float]) -> Reading:
    """An unrelated text holds no answer, so the chance of that is at least as high."""
    if not terms:
        return reading
    unrelated = logistic(weights, terms)
    return Reading(reading.spans, max(reading.no_answer, unrelated), unrelated)


def _rarity(row: int) -> float:
    """0 for a common word, and about 1 for the 15,000th. Tables list their words by frequency."""
    return math.log(max(RAREST_ROW if row == UNKNOWN else min(row, RAREST_ROW), COMMON_WORDS) / COMMON_WORDS) / 5
