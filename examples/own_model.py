"""QANet's layers in a functional model of your own: python examples/own_model.py

The toy task: the question quotes two words of the context, and the answer is the word that follows them.
"""

import tempfile
from pathlib import Path

import keras
import numpy as np

from qanet_tf.layers import EncoderBlock, Pointer, TrilinearAttention

WORDS, LONGEST, WIDTH = 50, 12, 32


def make_data(count: int, seed: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Contexts of 4 to 12 distinct words, padded with 0; questions; and answers as a Pointer's positions."""
    random = np.random.default_rng(seed)
    lengths = random.integers(4, LONGEST + 1, count)
    contexts = random.permuted(np.tile(np.arange(1, WORDS), (count, 1)), axis=1)[:, :LONGEST]
    contexts[np.arange(LONGEST) >= lengths[:, None]] = 0
    asked = random.integers(lengths - 2)
    questions = np.take_along_axis(contexts, np.column_stack([asked, asked + 1]), axis=1)
    return [contexts, questions], 1 + (asked + 2)  # position 0 is "no answer"


def make_model() -> keras.Model:
    context_words, question_words = (keras.Input((None,), dtype="int32") for _ in range(2))
    embed = keras.layers.Embedding(WORDS, WIDTH, keras.initializers.RandomNormal(stddev=2), mask_zero=True)
    encode = EncoderBlock(width=WIDTH, convs=1, kernel=3, heads=2)

    # The embedding's masks pass through every layer, so padding never changes an answer.
    context, question = encode(embed(context_words)), encode(embed(question_words))  # [B, C, D], [B, Q, D]
    fused = TrilinearAttention()(context, question)  # [B, C, 4D]
    modelled = EncoderBlock(width=WIDTH, convs=1, kernel=3, heads=2)(fused)  # [B, C, D]
    return keras.Model([context_words, question_words], Pointer()(modelled))  # [B, 1 + C]


def main() -> None:
    keras.utils.set_random_seed(0)
    model = make_model()
    model.compile(keras.optimizers.Adam(0.003), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(*make_data(6400, seed=0), batch_size=32, verbose=2)

    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.keras")
        loaded = keras.saving.load_model(Path(folder) / "model.keras")
    inputs, answers = make_data(500, seed=1)
    print(f"accuracy after loading: {np.mean(loaded.predict_on_batch(inputs).argmax(axis=1) == answers):.2f}")


if __name__ == "__main__":
    main()
