"""The stages of a reader. What fills each one makes it a QANet or a BiDAF."""

import keras
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.layers.base import Composite
from qanet_tf.layers.coattention import Coattention
from qanet_tf.layers.context_query_attention import DotAttention, TrilinearAttention
from qanet_tf.layers.dropout import Dropout
from qanet_tf.layers.encoder_block import BlockStack
from qanet_tf.layers.iterative_decoder import IterativeDecoder
from qanet_tf.layers.layer_norm import layer_norm
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.pointer import Pointer, best_token
from qanet_tf.layers.question_gate import QuestionGate
from qanet_tf.layers.recurrent import RecurrentStack
from qanet_tf.layers.self_matching import SelfMatching
from qanet_tf.layers.tensors import Tensor


def encoder(
    settings: ModelSettings, blocks: int, convs: int, kernel: int, question_heads: int = 0, *, name: str
) -> keras.Layer:
    """A stack that maps [B, T, any] and a mask to [B, T, settings.encoded_width]."""
    if settings.encoder == "conv":
        return BlockStack(settings, blocks, convs, kernel, question_heads, name=name)
    return RecurrentStack(settings.encoder, settings.width, blocks, settings.dropout, name=name)


def model_encoder(settings: ModelSettings, blocks: int, question_heads: int = 0, *, name: str) -> keras.Layer:
    return encoder(settings, blocks, settings.model_convs, settings.model_kernel, question_heads, name=name)


class Attend(Composite):
    """The context in the light of the question, and the attention weights [B, C, Q]."""

    def __init__(self, settings: ModelSettings, *, name: str) -> None:
        super().__init__(name=name)
        width, heads = settings.encoded_width, settings.attention_heads
        self.dropout = Dropout(settings.dropout, name="dropout")
        self.attention = (
            TrilinearAttention(start_matching=not settings.match_features, name="trilinear")
            if settings.attention == "trilinear"
            else DotAttention(name="dot")
        )
        self.coattention = self.self_matching = self.project = self.gate = None
        if settings.coattention:
            self.coattention = Coattention(width, heads, name="coattention")
            self.coattention_encoder = model_encoder(settings, 1, name="coattention_encoder")
        if settings.self_attention:
            self.self_matching = SelfMatching(width, heads, name="self_matching")
            self.self_matching_encoder = model_encoder(settings, 1, name="self_matching_encoder")
        if settings.encoder == "conv" or settings.question_gate:
            self.project = Linear(width, name="project")
        if settings.question_gate:
            self.gate = QuestionGate(width, name="gate")

    def call(
        self, context: Tensor, question: Tensor, context_real: Tensor, question_real: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        fused, weights = self.attention(context, question, context_real, question_real)
        if self.coattention:
            more = self.coattention(context, question, context_real, question_real)
            fused = ops.concatenate([fused, self.coattention_encoder(more, context_real, training=training)], axis=-1)
        if self.self_matching:
            more = self.self_matching(fused, context_real)
            fused = ops.concatenate([fused, self.self_matching_encoder(more, context_real, training=training)], axis=-1)
        if self.project:
            fused = self.dropout(self.project(fused), training=training)
        if self.gate:
            fused = self.gate(fused, question, question_real)
        return fused, weights


class Model(Composite):
    """Three views of the context: M0 for both ends of the answer, M1 for its start and M2 for its end."""

    def __init__(self, settings: ModelSettings, *, name: str) -> None:
        super().__init__(name=name)
        self.settings = settings
        self.dense = self.end_encoder = None
        if not settings.model_blocks:
            self.dense = Linear(settings.width, name="dense")
            return
        self.encoder = model_encoder(settings, settings.model_blocks, settings.question_heads, name="encoder")
        if settings.encoder != "conv":
            self.end_encoder = model_encoder(settings, 1, name="end_encoder")

    def call(
        self, fused: Tensor, real: Tensor, question: Tensor, question_real: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor, Tensor]:
        if self.dense:  # Movva & Menon's baseline
            hidden = ops.relu(self.dense(fused))
            return hidden, hidden, hidden
        if self.end_encoder:  # BiDAF
            m1 = self.encoder(fused, real, training=training)
            return fused, m1, self.end_encoder(m1, real, training=training)
        if self.settings.question_heads:
            question = layer_norm(question, question_real, centre=self.settings.norm == "layer")
        if self.settings.one_pass:
            *_, before, last = self.encoder(fused, real, question, question_real, every_block=True, training=training)
            return last, before, before
        m0 = self.encoder(fused, real, question, question_real, training=training)  # three passes, one set of weights
        m1 = self.encoder(m0, real, question, question_real, training=training)
        return m0, m1, self.encoder(m1, real, question, question_real, training=training)


class Point(Composite):
    """Start and end logits [B, S, 2, 1 + C] of S estimates. Training scores them all, and reading takes the last."""

    def __init__(self, settings: ModelSettings, *, has_null: bool, name: str) -> None:
        super().__init__(name=name)
        self.start = self.end = self.iterate = None
        if settings.decoder != "iterative":
            self.start, self.end = (Pointer(settings.width, has_null=has_null, name=name) for name in ("start", "end"))
        if settings.decoder != "plain":
            self.iterate = IterativeDecoder(settings, has_null=has_null, name="iterate")

    def call(self, m0: Tensor, m1: Tensor, m2: Tensor, real: Tensor) -> Tensor:
        estimates = []
        if self.start and self.end:
            start = self.start(ops.concatenate([m0, m1], axis=-1), real)
            end = self.end(ops.concatenate([m0, m2], axis=-1), real)
            estimates.append(ops.expand_dims(ops.stack([start, end], axis=1), 1))
        if self.iterate:
            last = ops.sum(ops.cast(real, "int32"), axis=1) - 1
            span = (best_token(start), best_token(end)) if estimates else (ops.zeros_like(last), last)
            estimates.append(self.iterate(ops.concatenate([m0, m1, m2], axis=-1), real, *span))
        return ops.concatenate(estimates, axis=1)
