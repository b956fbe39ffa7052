"""Match features: what a token shares with the other text, which a small model is slow to learn from vectors."""

import numpy as np

from qanet_tf.text.lexicon import RAREST_ROW, STEM_LETTERS, Lexicon

# Exported models come with this list.
COLUMNS = (
    "The token is in the other text, as written.",
    "The same, in lower case.",
    f"The same, by its first {STEM_LETTERS} letters in lower case: its stem.",
    "The last, times its rarity.",
    "1 / its count in its own text, in lower case.",
    "It starts with a capital.",
    "It has two characters or more, and its letters are capitals.",
    "It has a digit.",
    "It is four digits.",
    "It has no letter or digit.",
    "Its row is 0.",
    f"Its rarity: log(row) / log({RAREST_ROW}), at most 1, and 1 for row 0.",
    "In the context: the share of the question, weighted by rarity, whose stems its sentence holds. Sentences end with "
    "the tokens . ? ! 。 ？ ！ and, for a model with layout, with their line. "
    "In the question: the first sentence with the highest share holds its stem.",
    "In the context: that share over the highest. In the question: the highest share.",
)


def match_features(
    lexicon: Lexicon,
    context: np.ndarray,
    context_mask: np.ndarray,
    question: np.ndarray,
    question_mask: np.ndarray,
    sentence_ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The COLUMNS, as [B, C, 14] and [B, Q, 14], for the word ids `context` [B, C] and `question` [B, Q].

    `sentence_ends` [B, C] is true on the last token of each sentence.
    """
    ids, size = np.concatenate([context, question], axis=1), context.shape[1]
    forms = np.where(np.concatenate([context_mask, question_mask], axis=1), lexicon.forms.take(ids, axis=1), -1)
    same = forms[:, :, size:, None] == np.where(context_mask, forms[:, :, :size], -2)[:, :, None]  # [3, B, Q, C]
    features = np.empty((*ids.shape, len(COLUMNS)), np.float32)  # [B, C + Q, 14]
    columns = features.transpose(2, 0, 1)
    columns[:3, :, :size], columns[:3, :, size:] = same.any(axis=2), same.any(axis=3)
    features[..., 5:12] = lexicon.shapes.take(ids, axis=0)
    columns[3] = columns[2] * columns[11]
    texts = 2 * np.arange(len(ids))[:, None] + (np.arange(ids.shape[1]) >= size)
    columns[4] = 1 / _counts(forms[1] + (texts << 32))

    weights = columns[11, :, size:] * question_mask
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-6)
    held = _held_by_sentence(same[2], sentence_ends)  # [B, C, Q]
    share = np.matmul(held, weights[..., None])[..., 0] * context_mask  # [B, C]
    best = share.max(axis=1, keepdims=True)
    columns[12, :, :size], columns[12, :, size:] = share, held[np.arange(len(held)), share.argmax(axis=1)]
    columns[13, :, :size], columns[13, :, size:] = share / np.maximum(best, 1e-6), best
    return np.ascontiguousarray(features[:, :size]), np.ascontiguousarray(features[:, size:])


def _held_by_sentence(same: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[B, C, Q]: whether the sentence of each context token holds each question token, given `same` [B, Q, C]."""
    starts = np.ones(ends.shape, bool)
    starts[:, 1:] = ends[:, :-1]
    pairs = same.transpose(0, 2, 1).reshape(starts.size, -1)
    by_sentence = np.logical_or.reduceat(pairs, starts.ravel().nonzero()[0])
    return by_sentence[starts.cumsum() - 1].reshape(*ends.shape, -1)


def _counts(keys: np.ndarray) -> np.ndarray:
    """How often each key occurs among them all."""
    ordered = np.sort(keys, axis=None)
    return ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)
