"""BiDAF (Seo et al. 2017) as Gupta & Singh build it, and the simpler RNN baseline of Movva & Menon."""

import functools
from typing import Any

from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.data.batches import Batch
from qanet_tf.layers import Linear, RecurrentStack
from qanet_tf.layers.base import part_of, serializable
from qanet_tf.layers.tensors import Tensor
from qanet_tf.models.network import Network
from qanet_tf.models.stages import Attend, Point
from qanet_tf.text.word_table import WordTable


@serializable
class BiDAF(Network):
    ENCODERS, DEFAULT_PRESET = ("lstm", "gru"), "bidaf"

    def __init__(self, settings: ModelSettings, table: WordTable, **kwargs: Any) -> None:
        super().__init__(settings, table, **kwargs)
        part = functools.partial(part_of, self)
        options: dict[str, Any] = {"kind": settings.encoder, "dropout": settings.dropout, "right_padded": True}
        stack = functools.partial(RecurrentStack, settings.width, **options)
        self.encode = stack(depth=settings.encoder_blocks, **part("encode"))
        self.attend = Attend(settings, functools.partial(stack, depth=1), **part("attend"))
        if settings.model_blocks:
            self.model_encoder = stack(depth=settings.model_blocks, **part("model.encoder"))
            self.end_encoder = stack(depth=1, **part("model.end_encoder"))
        else:
            self.dense = Linear(settings.width, **part("model.dense"))
        self.point = Point(settings, has_null=self.has_null, **part("point"))
        self.create_weights()

    def call(self, batch: Batch, training: bool = False, return_details: bool = False) -> Tensor:
        context_mask, question_mask = batch["context_real"], batch["question_real"]
        context, question = self.embed(batch)  # [B, C, D], [B, Q, D]
        context = self.encode(context, context_mask)  # H [B, C, 2D]; one encoder for both texts
        question = self.encode(question, question_mask)  # U [B, Q, 2D]
        g, attention = self.attend(context, question, context_mask, question_mask)  # G [B, C, 8D], [B, C, Q]
        if self.settings.model_blocks:
            m = self.model_encoder(g, context_mask)  # [B, C, 2D]
            m2 = self.end_encoder(m, context_mask)
        else:
            g = m = m2 = ops.relu(self.dense(g))
        estimates = self.point(g, m, m2, context_mask)  # the start from [G, M], the end from [G, M²]
        return (estimates, attention) if return_details else estimates[:, -1]
