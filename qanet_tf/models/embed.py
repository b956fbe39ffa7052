"""The first stage of a reader: a batch's tokens as vectors of the model's width."""

import keras
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.data.batches import Batch
from qanet_tf.layers.aligned_question import AlignedQuestion
from qanet_tf.layers.base import Composite
from qanet_tf.layers.char_cnn import CharCNN
from qanet_tf.layers.dropout import Dropout
from qanet_tf.layers.highway import Highway
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor

QUESTION_PLACES = 32  # later tokens share the last learned position
OVER_POSITIONS = 3  # at their own size, word vectors would start out fainter than the position encodings added to them


class Embed(Composite):
    """`learned_words` is the size of the word table to learn, or 0 where the batch brings frozen vectors."""

    def __init__(self, settings: ModelSettings, learned_words: int, *, name: str) -> None:
        super().__init__(name=name)
        width = settings.width
        self.table = self.chars = self.features = self.layout = self.places = None
        if learned_words:
            start = keras.initializers.RandomNormal(stddev=0.3)
            self.table = keras.layers.Embedding(learned_words, settings.word_width, start, name="word_embedding")
        self.word_dropout = Dropout(settings.word_dropout, name="word_dropout")
        gain = OVER_POSITIONS if (settings.encoder, settings.positions) == ("conv", "sinusoid") else 1
        start = keras.initializers.VarianceScaling(gain**2, "fan_avg", "uniform")  # Glorot's, times the gain
        self.project = Linear(width, start=start, name="project")
        if settings.chars:
            self.chars = CharCNN(settings, name="chars")
            self.char_dropout = Dropout(settings.dropout / 2, name="char_dropout")
            self.project_chars = Linear(width, bias=False, name="project_chars")
        if settings.match_features:
            self.features = Linear(width, bias=False, name="features")
            self.align = AlignedQuestion(width, name="align")
        if settings.layout:  # zero at first, so that a run which starts from one without it loses nothing
            self.layout = Linear(width, bias=False, start="zeros", name="layout")
        if settings.question_gate:
            self.places = keras.layers.Embedding(QUESTION_PLACES, width, name="place_embedding")
        self.highways = [Highway(width, name=f"highway{index}") for index in range(settings.highway_layers)]

    def call(self, batch: Batch, training: bool = False) -> tuple[Tensor, Tensor]:
        # What depends on the word alone is computed once for each of the batch's W distinct words.
        words = self.table(batch["rows"]) if self.table else batch["vectors"]
        words = self.project(self.word_dropout(words, batch.get("words"), training=training))  # [W, D]
        if self.chars:
            # One projection of [word vector, character vector], as the sum of its two halves.
            spelled = self.chars(batch["spellings"], training=training)
            words += self.project_chars(self.char_dropout(spelled, batch.get("words"), training=training))
        for highway in self.highways:
            words = highway(words)

        context, question = (ops.take(words, batch[text], axis=0) for text in ("context", "question"))
        if self.features:
            aligned = self.align(context, question, batch["question_real"])
            context += aligned + self.features(batch["context_features"])
            question += self.features(batch["question_features"])
        if self.layout:
            context += self.layout(batch["context_layout"])
        if self.places:
            question += self.places(ops.minimum(ops.arange(ops.shape(question)[1], dtype="int32"), QUESTION_PLACES - 1))
        return context, question  # [B, C, D], [B, Q, D]
