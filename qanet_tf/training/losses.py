"""The training losses."""

from keras import ops

from qanet_tf.data.batches import Batch
from qanet_tf.layers.tensors import Tensor

GUESS_WEIGHT = 0.4


def span_loss(logits: Tensor, targets: Tensor, unanswerable_weight: float) -> Tensor:
    """[B]: −log p(start) − log p(end), averaged over the S estimates in `logits` [B, S, 2, 1 + C].

    `targets` [B, 2] is the null position 0 where a window holds no answer.
    """
    wanted = ops.expand_dims(targets, (1, 3)) == ops.arange(ops.shape(logits)[-1], dtype="int32")  # [B, 1, 2, 1 + C]
    losses = -ops.mean(ops.sum(ops.where(wanted, ops.log_softmax(logits), 0.0), axis=(2, 3)), axis=1)
    return losses * ops.where(targets[:, 0] == 0, unanswerable_weight, 1.0)


def soft_label_loss(logits: Tensor, batch: Batch, unanswerable_weight: float) -> Tensor:
    """[B]: the cross-entropy with a teacher, on whether there is an answer, and then on where it starts and ends.

    Where the teacher sees no answer its best guess still counts a little, for a reader that is told to answer.
    """
    no_answer_probs = ops.reshape(batch["no_answer_probs"], (-1, 1, 1))
    tokens = ops.logsumexp(logits[..., 1:], axis=-1)  # [B, S, 2]
    odds = tokens - logits[..., 0]
    whether = unanswerable_weight * no_answer_probs * ops.softplus(odds) + (1 - no_answer_probs) * ops.softplus(-odds)
    wanted = ops.expand_dims(batch["targets"], -1) == ops.arange(ops.shape(logits)[-1], dtype="int32")
    probs = ops.sum(ops.where(wanted, ops.expand_dims(batch["probs"], -1), 0.0), axis=2)  # [B, 2, 1 + C]
    where = ops.sum(ops.expand_dims(probs, 1) * (ops.expand_dims(tokens, -1) - logits), axis=-1)
    return ops.mean(ops.sum(whether + (1 - no_answer_probs + GUESS_WEIGHT * no_answer_probs) * where, axis=2), axis=1)
