"""QANet and BiDAF as ordinary Keras models. test_on_jax.py runs this there too."""

import keras
import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.config.errors import UserError
from qanet_tf.data.files import read_examples
from qanet_tf.models import BiDAF, QANet, question_dataset
from tests.support import QUESTION, STORY

SMALL = {"width": 32, "word_width": 16, "encoder_convs": 1, "model_blocks": 0, "vectors": "none"}
LOSS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)


@pytest.fixture(scope="module")
def fitted(sample):
    keras.utils.set_random_seed(0)
    model = QANet.from_preset("fast", train_file=sample / "train.json", **SMALL)
    model.compile(keras.optimizers.Adam(0.01), LOSS)
    model.fit(question_dataset(sample / "train.json", model, 16), epochs=2, shuffle=False, verbose=0)
    return model


def test_a_fitted_model_becomes_a_run_that_answers(fitted, sample, tmp_path):
    fitted.save_run(tmp_path / "run")
    dev = read_examples(sample / "dev.json", "answers")
    answers = Reader.load(tmp_path / "run", "keras").answer_many((e.question, e.context) for e in dev)
    assert np.mean([answer.text in e.answers for answer, e in zip(answers, dev, strict=True)]) > 0.5
    np.testing.assert_array_equal(QANet.from_run(tmp_path / "run").get_weights()[0], fitted.get_weights()[0])


def test_a_keras_file_holds_the_weights_and_the_words(fitted, sample, tmp_path):
    fitted.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    ours, theirs = (
        model.predict(question_dataset(sample / "dev.json", model, shuffle=False), verbose=0)
        for model in (fitted, loaded)
    )
    assert ours.shape == (len(read_examples(sample / "dev.json", "answers")), 2, 401)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_summary_lists_the_stages(fitted):
    lines = []
    fitted.summary(print_fn=lambda text, **_: lines.append(text))
    assert all(word in "".join(lines) for word in ("embed", "encode", "attend", "point", f"{fitted.parameters():,}"))


def test_targets_point_at_the_answer_and_each_pass_is_shuffled_anew(fitted, sample):
    examples, dataset = read_examples(sample / "dev.json", "spans"), question_dataset(sample / "dev.json", fitted, 8)
    first, second = (list(dataset.as_numpy_iterator()) for _ in range(2))
    orders = [np.concatenate([batch["windows"][:, 0] for batch, _ in batches]).tolist() for batches in (first, second)]
    assert orders[0] != orders[1]
    assert set(orders[0]) == set(orders[1]) == set(range(len(examples)))
    batch, targets = first[0]
    for context, (example, *_), (start, _) in zip(batch["context"], batch["windows"], targets, strict=True):
        assert batch["rows"][context[start - 1]] == fitted.table.lookup(examples[example].answers[0].split())[0]


def test_fit_trains_every_estimate_of_a_bidaf_and_its_null_position(sample):
    options = SMALL | {"width": 4, "decoder": "seeded", "decoder_steps": 1, "highway_layers": 0}
    model = BiDAF.from_preset(train_file=sample / "dev2.json", **options)
    batch, targets = next(question_dataset(sample / "dev2.json", model).as_numpy_iterator())
    assert (np.asarray(model(batch, training=True)) != np.asarray(model(batch))).any()  # dropout
    before = model.arrays()
    model.compile("sgd", LOSS)
    model.train_on_batch(batch, targets)
    for name in ("point/start/score/kernel", "point/end/null_score/bias", "point/iterate/start/second/kernel"):
        assert (model.arrays()[name] != before[name]).any()


def test_the_bundled_reader_is_a_qanet_and_no_bidaf():
    batch, offsets = Reader.load().inputs([(QUESTION, STORY)])
    model = QANet.from_run()
    logits = np.asarray(model(batch | {"vectors": model.table.vectors(batch["rows"])}))
    first, last = logits[0, :, 1:].argmax(axis=1)
    assert STORY[offsets[0][first, 0] : offsets[0][last, 1]] == "Tressany"
    with pytest.raises(UserError, match="Use QANet"):
        BiDAF.from_run()
