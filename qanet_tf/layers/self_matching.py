"""R-Net's self-matching attention (Wang et al. 2017), with multiplicative scores."""

from typing import Any

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, masked_softmax, merge_heads, pairwise, split_heads


@serializable
class SelfMatching(Layer):
    """g⊙[v, c] as [B, T, 2·width], where v = x·P, c = softmax(v·W·vᵀ / √(D/H))·v for each head, and g = σ([v, c]·U)."""

    def __init__(self, width: int = 128, heads: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.heads = width, heads

    def build(self, x_shape: Shape) -> None:
        self.project = built_linear(self, "project", x_shape[-1], self.width)
        self.bilinear = built_linear(self, "bilinear", self.width, self.width, use_bias=False)
        self.gate = built_linear(self, "gate", 2 * self.width, 2 * self.width)

    def call(self, x: Tensor, mask: Tensor = None) -> Tensor:
        v = self.project(x)  # [B, T, D]
        queries, values = split_heads(self.bilinear(v), self.heads), split_heads(v, self.heads)
        weights = masked_softmax(pairwise(queries * values.shape[-1] ** -0.5, values), mask)  # [B, H, T, T]
        matched = ops.concatenate([v, merge_heads(ops.matmul(weights, values))], axis=-1)
        return ops.sigmoid(self.gate(matched)) * matched
