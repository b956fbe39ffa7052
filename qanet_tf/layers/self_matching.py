"""R-Net's self-matching attention (Wang et al. 2017), with multiplicative scores."""

from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, merge_heads, pairwise, split_heads


class SelfMatching(Composite):
    """g⊙[v, c], where v = x·P, c = softmax(v·W·vᵀ / √(D/H))·v for each head, and g = σ([v, c]·U)."""

    def __init__(self, width: int, heads: int, *, name: str) -> None:
        super().__init__(name=name)
        self.heads = heads
        self.project = Linear(width, name="project")
        self.bilinear = Linear(width, bias=False, name="bilinear")
        self.gate = Linear(2 * width, name="gate")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        v = self.project(x)  # [B, C, D]
        queries, values = split_heads(self.bilinear(v), self.heads), split_heads(v, self.heads)
        weights = masked_softmax(pairwise(queries * values.shape[-1] ** -0.5, values), real)  # [B, H, C, C]
        matched = ops.concatenate([v, merge_heads(ops.matmul(weights, values))], axis=-1)
        return ops.sigmoid(self.gate(matched)) * matched
