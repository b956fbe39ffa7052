"""The training loss."""

from keras import ops

from qanet_tf.layers.tensors import Tensor


def span_loss(logits: Tensor, targets: Tensor, unanswerable_weight: float) -> Tensor:
    """[B]: −log p(start) − log p(end), averaged over the S estimates in `logits` [B, S, 2, 1 + C].

    `targets` [B, 2] is the null position 0 where a window holds no answer.
    """
    wanted = ops.expand_dims(targets, (1, 3)) == ops.arange(ops.shape(logits)[-1], dtype="int32")  # [B, 1, 2, 1 + C]
    losses = -ops.mean(ops.sum(ops.where(wanted, ops.log_softmax(logits), 0.0), axis=(2, 3)), axis=1)
    return losses * ops.where(targets[:, 0] == 0, unanswerable_weight, 1.0)
