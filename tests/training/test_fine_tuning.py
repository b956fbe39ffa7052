import json

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.config.settings import TrainSettings
from qanet_tf.data.batches import Batcher
from qanet_tf.data.files import read_examples
from qanet_tf.data.order import TrainingBatches
from qanet_tf.formats.examples import Example
from qanet_tf.runs.folder import RunFolder
from qanet_tf.scoring.metrics import score
from qanet_tf.training.fine_tuning import mixed, set_aside
from tests.support import assert_refused, corpus_of, job_of, narrow, random_table


def test_the_bundled_reader_gains_and_keeps_what_it_knew(qanet, real_data, tmp_path):
    """The README's command, with 100 questions about a clinical guideline."""
    mine = read_examples(real_data / "more" / "cpgqa.json.gz", "spans")[::10][:100]
    rows = [{"question": e.question, "context": e.context, "answer": e.answers[0]} for e in mine]
    (tmp_path / "mine.json").write_text(json.dumps(rows))
    code, out, err = qanet(
        "train", "--init_from=bundled", f"--train_file={tmp_path}/mine.json", f"--out_dir={tmp_path}/run"
    )
    summary = json.loads(out)
    assert code == 0
    assert summary["f1_after"] > summary["f1_before"]
    assert f"F1 {summary['f1_before']:.1f} → {summary['f1_after']:.1f}" in err

    base, tuned = RunFolder.open(None), RunFolder.open(tmp_path / "run")
    assert (tuned.confidence, tuned.decoding.threshold) == (base.confidence, base.decoding.threshold)
    assert b"MatMulIntegerToFloat" in (tuned.path / "graph.npz").read_bytes()
    dev = read_examples(real_data / "dev-v2.0-cs224n.json.gz", "answers")[::5]

    def f1(run):
        answers = Reader.load(run.path, abstain=True).answer_many((e.question, e.context) for e in dev)
        return score(dev, {e.id: answer.text for e, answer in zip(dev, answers, strict=True)})["f1"]

    assert f1(tuned) > f1(base) - 2


@pytest.mark.parametrize(
    ("flags", "fine_tune"),
    [
        ([], True),
        (["--dropout=0.2", "--width=128", "--max_steps=9"], True),
        (["--kernel=3"], False),
        (["--vectors=none"], False),
        (["--preset=best"], False),
        (["--nofine_tune"], False),
    ],
)
def test_a_run_is_fine_tuned_unless_a_flag_changes_its_model(flags, fine_tune):
    settings = job_of("--init_from=bundled", *flags).train
    assert (settings.fine_tune, settings.base_weight > 0) == (fine_tune, fine_tune)


def test_there_must_be_a_run_to_fine_tune(qanet, tiny, tmp_path):
    assert_refused(qanet(*tiny, "--fine_tune", f"--out_dir={tmp_path}"), "--init_from")


@pytest.mark.parametrize(("questions", "texts", "aside"), [(100, 25, 20), (100, 1, 20), (19, 19, 0)])
def test_a_fifth_is_set_aside_as_whole_texts_where_that_can_be(questions, texts, aside):
    examples = [Example("same", f"Question {index}?", f"Text {index % texts}") for index in range(questions)]
    train, held_out = set_aside(examples)
    assert len({example.id for example in held_out}) == aside
    assert sorted(e.question for e in train + held_out) == sorted(e.question for e in examples)
    assert texts == 1 or {e.context for e in train}.isdisjoint(e.context for e in held_out)


def test_mixing_leaves_new_layers_as_they_were_tuned():
    tuned = {"kept": np.array([1.0]), "new": np.array([2.0]), "wider": np.ones(2)}
    base = {"kept": np.array([5.0], np.float16), "wider": np.zeros(1)}
    np.testing.assert_equal(mixed(tuned, base, 0.25), tuned | {"kept": np.array([2.0])})


def test_a_long_text_keeps_the_negative_windows_most_like_the_question():
    filler = "nothing to see in these few words here " * 3
    text = f"Ada built the mill . {filler} the quern was built elsewhere {filler}"
    corpus = corpus_of(("Who built the quern ?", text, "Ada"))
    batcher = Batcher(corpus, random_table(["the", "to"]), narrow("fast", "--window=12"))
    windows = TrainingBatches(batcher, TrainSettings(negative_windows=1), has_null=True).windows
    texts = [text[slice(*corpus.characters(0, start, start + length - 1))] for _, start, length in windows]
    assert len(texts) == 2
    assert "Ada" in texts[0]
    assert "quern was built" in texts[1]
