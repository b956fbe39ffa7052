"""The examples that every contender is timed on, and the arithmetic that they call for."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from qanet_tf.config.settings import JobSettings, ModelSettings
from qanet_tf.data.batches import Batcher
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.order import TrainingBatches
from qanet_tf.data.prepared import Prepared
from qanet_tf.data.windows import LENGTH

GROUP = 48
SWEEP_LENGTHS = (50, 100, 200, 400, 1000, 2000, 4000)
SWEEP_TOKENS = 4000  # read at each length


def training_steps(job: JobSettings, data: Prepared, count: int) -> list[np.ndarray]:
    """The windows of batches at evenly spaced quantiles of length, and last those of the longest batch."""
    batches = TrainingBatches(Batcher(data.train, data.table, job.model), job.train, has_null=False)
    epoch = sorted(map(batches.windows_at, range(batches.steps_per_epoch)), key=lambda rows: rows[:, LENGTH].sum())
    return [epoch[(2 * index + 1) * len(epoch) // (2 * count)] for index in range(count)] + epoch[-1:]


def some_questions(dev: Corpus, count: int) -> Corpus:
    """Groups of like length at evenly spaced quantiles, which fill batches as a large file does, shuffled."""
    order, groups = np.argsort(dev.context_lengths, kind="stable"), -(-count // GROUP)
    chosen = ((2 * np.arange(groups)[:, None] + 1) * len(order) // (2 * groups) + np.arange(GROUP)).ravel()[:count]
    return dev.select(np.random.default_rng(0).permutation(order[chosen % len(order)]))


def of_length(dev: Corpus, length: int) -> Corpus:
    """Real questions about stretches of real text that have exactly this many tokens."""
    count = SWEEP_TOKENS // length
    starts = np.arange(len(dev)) % count * length % max(len(dev.ids) - length, 1)
    contexts = np.column_stack([starts, np.minimum(starts + length, len(dev.ids))])
    return dataclasses.replace(dev, contexts=contexts).select(np.arange(count) % len(dev))


def forward_flops(settings: ModelSettings, shapes: dict[str, Sequence[int]], c: np.ndarray, q: np.ndarray) -> float:
    """Two for each multiply-add in the model's formulas, for contexts and questions of these unpadded lengths.

    The character CNN is left out: it runs once for each distinct word, so it has no cost per example.
    """
    c, q, conv = c.astype(float), q.astype(float), settings.encoder == "conv"
    passes = 3 if conv and not settings.one_pass else 1  # of the model encoder
    uses = {  # the tokens that pass through each weight; the first pattern that fits the start of its name counts
        **dict.fromkeys(["embed/chars", "embed/word_embedding", "embed/place_embedding", "attend/gate"], 0 * c),
        **dict.fromkeys(["embed/align", "attend/coattention/"], q),
        "embed/layout": c,
        "model/encoder/.*/reread/(keys|values)": q * passes,
        **dict.fromkeys(["embed", "encode"], c + q),
        "model/encoder": c * passes,
        "point/iterate": c * settings.decoder_steps,
        "": c,
    }
    total = sum(
        np.prod(shape) * next(tokens for pattern, tokens in uses.items() if re.match(pattern, name))
        for name, shape in shapes.items()
        if len(shape) > 1 and not name.endswith("bias")
    )
    pairs = (
        c
        * q
        * ((4 if settings.attention == "trilinear" else 2) + 4 * settings.coattention + 2 * settings.match_features)
    )
    pairs += 2 * c * c * settings.self_attention
    if conv:
        blocks = (
            settings.encoder_blocks + passes * settings.model_blocks + settings.coattention + settings.self_attention
        )
        pairs += 2 * (blocks * c * c + settings.encoder_blocks * q * q)
        pairs += 2 * c * q * passes * settings.model_blocks * bool(settings.question_heads)
    return 2 * float(np.sum(total + pairs * settings.encoded_width))
