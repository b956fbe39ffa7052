"""The co-attention of the Dynamic Coattention Network (Xiong et al. 2017), without sentinels."""

from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, merge_heads, pairwise, split_heads


class Coattention(Composite):
    """[S̄·Q', S̄·S̿ᵀ·C], where Q' = tanh(Q·W) and S = C·Q'ᵀ. Each head does so with its share of the channels."""

    def __init__(self, width: int, heads: int, *, name: str) -> None:
        super().__init__(name=name)
        self.heads, self.project = heads, Linear(width, name="project")

    def call(self, context: Tensor, question: Tensor, context_real: Tensor, question_real: Tensor) -> Tensor:
        c, q = split_heads(context, self.heads), split_heads(ops.tanh(self.project(question)), self.heads)
        affinity = pairwise(c, q)  # [B, H, C, Q]
        to_question = masked_softmax(affinity, question_real)
        summaries = ops.matmul(masked_softmax(ops.swapaxes(affinity, 2, 3), context_real), c)  # [B, H, Q, D/H]
        return ops.concatenate([merge_heads(ops.matmul(to_question, part)) for part in (q, summaries)], axis=-1)
