import json
import logging
import shutil

import filelock
import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

from qanet_tf import Reader
from qanet_tf.deploying.keras_runtime import KerasRuntime
from qanet_tf.models.loading import new_network
from qanet_tf.models.network import WORD_ROWS
from qanet_tf.runs.folder import RunFolder
from qanet_tf.text.word_table import WordTable
from qanet_tf.training import evaluator
from qanet_tf.training.warm_start import warm_start
from tests.support import QUESTION, STORY, assert_refused, job_of, load, random_table, weights_of


def test_a_tiny_model_learns(trained):
    summary = load(trained / "summary.json")
    assert (summary["steps"], summary["dev_questions"]) == (250, 100)
    assert summary["parameters"] == sum(array.size for array in weights_of(trained).values())
    assert summary["dev_f1"] > 60
    assert not (trained / "checkpoint.npz").exists()


def test_tensorboard_gets_the_loss_and_each_dev_score(trained):
    import tensorflow as tf

    records = tf.data.TFRecordDataset([str(path) for path in (trained / "logs").iterdir()])
    events = [Event.FromString(record.numpy()) for record in records]
    series = {tag: [e.step for e in events if e.summary.value[0].tag == tag] for tag in ("dev/f1", "train/loss")}
    assert set(series["dev/f1"]) == {100, 200, 250}
    assert len(series["train/loss"]) > 10


def test_the_same_command_on_a_finished_run_says_so(qanet, tiny, trained):
    code, out, err = qanet(*tiny, "--max_steps=250", "--eval_steps=100", f"--out_dir={trained}")
    assert (code, json.loads(out)) == (0, load(trained / "summary.json"))
    assert "already finished" in err


def test_a_folder_that_holds_something_else_is_left_alone(qanet, tiny, trained, sample):
    before = {path: path.read_bytes() for folder in (trained, sample) for path in folder.glob("*.json")}
    same = *tiny, "--max_steps=250", "--eval_steps=100", f"--out_dir={trained}"
    assert_refused(qanet(*same, "--seed=1"), "different run", "--seed")
    assert_refused(qanet(*same, "--kernel=3"), "different run", "--kernel")
    assert_refused(qanet(*same, f"--train_file={sample}/train2.json"), "different run", "--train_file")
    assert_refused(qanet(*tiny, f"--out_dir={sample}"), "not a run folder")
    assert all(path.read_bytes() == content for path, content in before.items())


def test_two_runs_cannot_share_a_folder(qanet, tiny, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"):
        assert_refused(qanet(*tiny, f"--out_dir={tmp_path}"), "is using")


def test_the_best_weights_are_kept_and_not_the_last(qanet, tiny, tmp_path, monkeypatch):
    f1s, seen = iter([10, 30, 20, 30]), []

    def scripted(run, dev):
        seen.append(run.runtime.network.arrays() if isinstance(run.runtime, KerasRuntime) else (run, dev))
        return run.decoding, {"f1": next(f1s), "exact": 0, "total": len(dev)}

    monkeypatch.setattr(evaluator, "score_on_dev", scripted)
    qanet(*tiny, "--max_steps=6", "--eval_steps=2", "--weight_average=0.9", f"--out_dir={tmp_path}")
    np.testing.assert_equal(weights_of(tmp_path), seen[1])
    last, dev = seen[3]
    assert last.read(dev) == Reader.load(tmp_path).run.read(dev)
    assert not np.array_equal(seen[2][WORD_ROWS], seen[1][WORD_ROWS])


def test_init_from_alone_fine_tunes_that_runs_model(qanet, trained, sample, tmp_path):
    flags = f"--train_file={sample}/dev.json", f"--dev_file={sample}/dev.json", "--max_steps=30"
    code, out, err = qanet("train", f"--init_from={trained}", *flags, f"--out_dir={tmp_path}")
    assert code == 0
    assert "Skipped 0 of" in err
    assert "the dev file is the training file" in err
    assert json.loads(out)["dev_f1"] > 60
    assert Reader.load(tmp_path).answer(QUESTION, STORY).text == "Tressany"


def test_init_from_copies_what_fits_and_maps_word_rows_by_word(trained, tiny, caplog):
    caplog.set_level(logging.INFO)
    theirs, table = weights_of(trained), WordTable.load(trained / "words")
    network = new_network(
        job_of(*tiny[1:], "--kernel=3").model, random_table(["zebra", "sailed", "born"], 0), has_null=False
    )
    before = network.arrays()
    warm_start(network, RunFolder.open(trained))
    after = network.arrays()

    np.testing.assert_array_equal(
        after[WORD_ROWS][[0, 2, 3]], theirs[WORD_ROWS][[0, *table.lookup(["sailed", "born"])]]
    )
    np.testing.assert_array_equal(after[WORD_ROWS][1], before[WORD_ROWS][1])
    for name in after.keys() - {WORD_ROWS}:
        np.testing.assert_array_equal(after[name], (before if name.endswith("depthwise") else theirs)[name])
    assert "layers: encode/block0/conv0." in caplog.text


def test_init_from_with_nothing_in_common_is_refused(qanet, tiny, trained, tmp_path):
    flags = "--width=20", "--word_width=5", f"--init_from={trained}", f"--out_dir={tmp_path}/run"
    assert_refused(qanet(*tiny, *flags), "no layer in common")
    assert not (tmp_path / "run").exists()


def test_chinese_trains_and_answers_without_vectors(qanet, tiny, real_data, tmp_path):
    files = [f"--{flag}={real_data}/xquad.zh.json.gz" for flag in ("train_file", "dev_file")]
    _, out, _ = qanet(*tiny, *files, "--language=zh", "--epochs=4", f"--out_dir={tmp_path}/run")
    assert json.loads(out)["dev_exact"] > 15
    answer = Reader.load(shutil.move(tmp_path / "run", tmp_path / "moved")).answer(
        "大桥何时建成？", "大桥于1937年建成。"
    )
    assert "1937" in answer.text


@pytest.mark.parametrize("flags", [["--precision=bfloat16"], ["--xla", "--precision=float16"]], ids=" ".join)
def test_the_settings_of_a_gpu_learn_too(qanet, tiny, tmp_path, flags):
    _, out, _ = qanet(*tiny, *flags, "--max_steps=60", f"--out_dir={tmp_path}")
    assert json.loads(out)["dev_f1"] > 40


def test_a_time_budget_too_short_to_learn_in_fails_and_frees_its_folder(qanet, tiny, tmp_path):
    assert_refused(qanet(*tiny, "--max_minutes=0.001", f"--out_dir={tmp_path}"), "--max_minutes=0.001", "more minutes")
    assert not list(tmp_path.glob("[!.]*"))


def test_answers_as_long_as_the_training_files_can_be_given(qanet, tiny, tmp_path):
    steps = ", then ".join(f"press button {number} for ten seconds" for number in range(6))
    rows = [
        f'How do I reset {name}?,"{name} is blue. To reset it, {steps}. Keep the receipt.","{steps}"' for name in "ABC"
    ]
    (tmp_path / "long.csv").write_text("\n".join(["question,context,answer", *rows]))
    files = (f"--{flag}={tmp_path}/long.csv" for flag in ("train_file", "dev_file"))
    _, out, _ = qanet(*tiny, *files, "--max_steps=40", f"--out_dir={tmp_path}/run")
    assert json.loads(out)["dev_exact"] == 100
    assert RunFolder.open(tmp_path / "run").decoding.max_answer_tokens == 46
