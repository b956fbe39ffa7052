"""The stages that QANet and BiDAF share after their encoders, with each option written once."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.layers import (
    Coattention,
    DotAttention,
    IterativeDecoder,
    Linear,
    Pointer,
    QuestionGate,
    SelfMatching,
    SharedDropout,
    TrilinearAttention,
)
from qanet_tf.layers.base import Layer, part_of
from qanet_tf.layers.pointer import best_token
from qanet_tf.layers.tensors import Tensor


class Stage(Layer):
    def build(self, shape: Any) -> None:
        """Its layers build themselves on the first call. Without a `build`, Keras would first trace it once more."""


class Attend(Stage):
    """The context in the light of the question, and the attention weights [B, C, Q].

    `encoder` makes one layer of the model's own encoder, which follows co-attention and self-matching.
    """

    def __init__(self, settings: ModelSettings, encoder: Callable[..., keras.Layer], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width, heads = settings.encoded_width, settings.attention_heads
        self.dropout = SharedDropout(settings.dropout, **part_of(self, "dropout"))
        self.attention = (
            TrilinearAttention(start_matching=not settings.match_features, **part_of(self, "trilinear"))
            if settings.attention == "trilinear"
            else DotAttention(**part_of(self, "dot"))
        )
        self.coattention = self.self_matching = self.project = self.gate = None
        if settings.coattention:
            self.coattention = Coattention(heads, **part_of(self, "coattention"))
            self.coattention_encoder = encoder(**part_of(self, "coattention_encoder"))
        if settings.self_attention:
            self.self_matching = SelfMatching(width, heads, **part_of(self, "self_matching"))
            self.self_matching_encoder = encoder(**part_of(self, "self_matching_encoder"))
        if settings.encoder == "conv" or settings.question_gate:
            self.project = Linear(width, **part_of(self, "project"))
        if settings.question_gate:
            self.gate = QuestionGate(**part_of(self, "gate"))

    def call(
        self, context: Tensor, question: Tensor, context_mask: Tensor, question_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        fused, weights = self.attention(context, question, context_mask, question_mask, return_attention_scores=True)
        if self.coattention:
            more = self.coattention(context, question, context_mask, question_mask)
            fused = ops.concatenate([fused, self.coattention_encoder(more, context_mask)], axis=-1)
        if self.self_matching:
            more = self.self_matching(fused, context_mask)
            fused = ops.concatenate([fused, self.self_matching_encoder(more, context_mask)], axis=-1)
        if self.project:
            fused = self.dropout(self.project(fused))
        if self.gate:
            fused = self.gate(fused, question, question_mask)
        return fused, weights


class Point(Stage):
    """Start and end logits [B, S, 2, 1 + C] of S estimates. Training scores them all, and reading takes the last."""

    def __init__(self, settings: ModelSettings, *, has_null: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.start = self.end = self.iterate = None
        if settings.decoder != "iterative":
            self.start, self.end = (
                Pointer(has_null=has_null, null_width=settings.width, **part_of(self, name))
                for name in ("start", "end")
            )
        if settings.decoder != "plain":
            sizes = settings.width, settings.decoder_steps, settings.decoder_pool
            self.iterate = IterativeDecoder(*sizes, has_null=has_null, **part_of(self, "iterate"))

    def call(self, m0: Tensor, m1: Tensor, m2: Tensor, mask: Tensor) -> Tensor:
        estimates = []
        if self.start and self.end:
            start = self.start(ops.concatenate([m0, m1], axis=-1), mask)
            end = self.end(ops.concatenate([m0, m2], axis=-1), mask)
            estimates.append(ops.expand_dims(ops.stack([start, end], axis=1), 1))
        if self.iterate:
            span = ops.stack([best_token(start), best_token(end)], axis=1) if estimates else None
            estimates.append(self.iterate(ops.concatenate([m0, m1, m2], axis=-1), mask, span))
        return ops.concatenate(estimates, axis=1)
