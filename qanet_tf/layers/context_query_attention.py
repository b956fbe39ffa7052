"""Attention between the context and the question. With `return_attention_scores`, each layer also returns S̄."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.tensors import Shape, Tensor, masked_softmax, pairwise


@serializable
class TrilinearAttention(Layer):
    """[c, a, c⊙a, c⊙b] as [B, C, 4D], from S = w·[c, q, c⊙q], where A = S̄·Q and B = S̄·S̿ᵀ·C.

    With `start_matching`, S is at first close to a dot product, so that like words attend to each other untrained.
    """

    def __init__(self, *, start_matching: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.start_matching = start_matching

    def build(self, context_shape: Shape) -> None:
        spread = (3 * context_shape[-1]) ** -0.5
        noise = keras.initializers.RandomNormal(stddev=spread)
        product = keras.initializers.Constant(spread) if self.start_matching else noise
        initializers = {"context_weight": noise, "question_weight": noise, "product_weight": product}
        self.context_weight, self.question_weight, self.product_weight = (
            self.add_weight(shape=context_shape[-1:], initializer=initializer, name=name)
            for name, initializer in initializers.items()
        )

    def call(
        self,
        context: Tensor,
        question: Tensor,
        context_mask: Tensor = None,
        question_mask: Tensor = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        similarity = self._similarity_without_tiling(context, question)  # S [B, C, Q]
        to_question = masked_softmax(similarity, question_mask)  # S̄ [B, C, Q]
        to_context = masked_softmax(ops.swapaxes(similarity, 1, 2), context_mask)  # S̿ᵀ [B, Q, C]
        a = ops.matmul(to_question, question)
        b = ops.matmul(to_question, ops.matmul(to_context, context))
        fused = ops.concatenate([context, a, context * a, context * b], axis=-1)
        return (fused, to_question) if return_attention_scores else fused

    def _similarity_without_tiling(self, context: Tensor, question: Tensor) -> Tensor:
        """w_c·c + w_cq·(c⊙q) = c·(w_c + w_cq⊙q), so S is one matrix product, with no [B, C, Q, 3D] tensor."""
        similarity = pairwise(context, question * self.product_weight + self.context_weight)
        return similarity + ops.expand_dims(ops.sum(question * self.question_weight, axis=-1), 1)


@serializable
class DotAttention(Layer):
    """[c, a] as [B, C, 2D], where A = S̄·Q and S = C·Qᵀ."""

    def call(
        self,
        context: Tensor,
        question: Tensor,
        context_mask: Tensor = None,
        question_mask: Tensor = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        to_question = masked_softmax(pairwise(context, question), question_mask)  # S̄ [B, C, Q]
        fused = ops.concatenate([context, ops.matmul(to_question, question)], axis=-1)
        return (fused, to_question) if return_attention_scores else fused
