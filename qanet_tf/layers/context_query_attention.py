"""Attention between the context and the question."""

import keras
from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.tensors import Tensor, masked_softmax, pairwise


class TrilinearAttention(keras.Layer):
    """[c, a, c⊙a, c⊙b] from S = w·[c, q, c⊙q], where A = S̄·Q and B = S̄·S̿ᵀ·C. Also returns S̄.

    With `start_matching`, S is at first close to a dot product, so that like words attend to each other untrained.
    """

    def __init__(self, *, start_matching: bool = False, name: str) -> None:
        super().__init__(name=name)
        self.start_matching = start_matching

    def build(self, context_shape: tuple[int, ...]) -> None:
        spread = (3 * context_shape[-1]) ** -0.5
        noise = keras.initializers.RandomNormal(stddev=spread)
        product = keras.initializers.Constant(spread) if self.start_matching else noise
        self.context_weight, self.question_weight, self.product_weight = (
            self.add_weight(shape=context_shape[-1:], initializer=start, name=name)
            for name, start in (("context_weight", noise), ("question_weight", noise), ("product_weight", product))
        )

    def call(self, context: Tensor, question: Tensor, context_real: Tensor, question_real: Tensor) -> Tensor:
        # w_c·c + w_cq·(c⊙q) = c·(w_c + w_cq⊙q), so S is one matrix product and nothing is tiled to [B, C, Q, 3D].
        similarity = pairwise(context, question * self.product_weight + self.context_weight)  # [B, C, Q]
        similarity += ops.expand_dims(ops.sum(question * self.question_weight, axis=-1), 1)
        to_question = masked_softmax(similarity, question_real)  # S̄ [B, C, Q]
        to_context = masked_softmax(ops.swapaxes(similarity, 1, 2), context_real)  # S̿ᵀ [B, Q, C]
        a = ops.matmul(to_question, question)
        b = ops.matmul(to_question, ops.matmul(to_context, context))
        return ops.concatenate([context, a, context * a, context * b], axis=-1), to_question


class DotAttention(Composite):
    """[c, a], where A = softmax(C·Qᵀ)·Q. Also returns the softmax."""

    def call(self, context: Tensor, question: Tensor, context_real: Tensor, question_real: Tensor) -> Tensor:
        to_question = masked_softmax(pairwise(context, question), question_real)  # [B, C, Q]
        return ops.concatenate([context, ops.matmul(to_question, question)], axis=-1), to_question
