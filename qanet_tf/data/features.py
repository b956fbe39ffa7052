"""Match features: what a token shares with the other text, which a small model is slow to learn from vectors."""

import numpy as np

from qanet_tf.data.lexicon import Lexicon


def match_features(
    lexicon: Lexicon, context: np.ndarray, context_real: np.ndarray, question: np.ndarray, question_real: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[B, C, 14] and [B, Q, 14] for the word ids `context` [B, C] and `question` [B, Q].

    Columns 0–2: the token is in the other text as written, in lower case, by its first letters. 3: the last, times
    its rarity. 4: 1 / its count in its own text. 5–11: its shape. 12–13, in the context: the share of the question
    that its sentence holds, and that share over the best sentence's. 12–13, in the question: the best sentence holds
    the token, and that sentence's share.
    """
    context_forms = np.where(context_real, lexicon.forms.take(context, axis=1), -1)  # [3, B, C]
    question_forms = np.where(question_real, lexicon.forms.take(question, axis=1), -2)  # [3, B, Q]
    same = question_forms[..., None] == context_forms[:, :, None]  # [3, B, Q, C]

    weights = lexicon.rarity[question] * question_real
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-6)
    held = _held_by_sentence(same[2], lexicon.ends_sentence[context])  # [B, C, Q]
    share = np.matmul(held, weights[..., None])[..., 0] * context_real  # [B, C]
    best = share.max(axis=1, keepdims=True)
    in_best = held[np.arange(len(held)), share.argmax(axis=1)]  # [B, Q]

    return (
        _columns(lexicon, context, context_forms, same.any(axis=2), share, share / np.maximum(best, 1e-6)),
        _columns(lexicon, question, question_forms, same.any(axis=3), in_best, np.broadcast_to(best, in_best.shape)),
    )


def _held_by_sentence(same: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[B, C, Q]: whether the sentence of each context token holds each question token, given `same` [B, Q, C]."""
    starts = np.roll(ends, 1, axis=1)
    starts[:, 0] = True
    pairs = same.transpose(0, 2, 1).reshape(starts.size, -1)
    by_sentence = np.logical_or.reduceat(pairs, np.flatnonzero(starts))
    return by_sentence[starts.cumsum() - 1].reshape(*ends.shape, -1)


def _columns(lexicon: Lexicon, ids: np.ndarray, forms: np.ndarray, found: np.ndarray, *more: np.ndarray) -> np.ndarray:
    keys = forms[1] + (np.arange(len(ids), dtype=np.int64)[:, None] << 32)
    _, key_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    columns = [*found, found[2] * lexicon.rarity[ids], 1 / counts[key_of], *lexicon.shapes.take(ids, axis=1), *more]
    return np.stack(columns, axis=-1, dtype=np.float32)
