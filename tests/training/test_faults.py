"""A run that is killed, interrupted, out of disk or diverging loses nothing that it had saved."""

import errno
import signal
import subprocess
import time

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.training import fit
from tests.support import QUESTION, STORY, assert_refused, command, load, weights_of

# Every kind of state: both of Muon's optimizers, an average, batch norm, all three dropouts, crops and a schedule.
STATEFUL = (
    *("--optimizer=muon", "--weight_average=0.9", "--chars", "--char_batch_norm", "--char_filters=4", "--char_width=4"),
    *("--dropout=0.1", "--word_dropout=0.1", "--layer_dropout=0.2", "--crop_share=0.5", "--crop_tokens=24"),
    *("--max_steps=240", "--eval_steps=50"),
)


def stop_after_a_checkpoint(arguments, run, number):
    checkpoint = run / "checkpoint.npz"

    def stamp():
        return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None

    before = stamp()
    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True) as process:
        while stamp() == before and process.poll() is None:
            time.sleep(0.005)
        time.sleep(0.05)
        process.send_signal(number)
        err = process.communicate(timeout=120)[1]
    return process.returncode, err


def test_a_run_that_is_stopped_twice_ends_as_an_unbroken_one(qanet, tiny, tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert qanet(*tiny, *STATEFUL, f"--out_dir={whole}")[0] == 0
    arguments = *tiny, *STATEFUL, f"--out_dir={broken}"

    assert stop_after_a_checkpoint(arguments, broken, signal.SIGKILL)[0] == -signal.SIGKILL
    (broken / ".partial-0-checkpoint.npz").write_bytes(b"PK")  # what a kill in the middle of a save leaves
    code, err = stop_after_a_checkpoint(arguments, broken, signal.SIGINT)
    assert code == 130
    assert "Resuming at step" in err
    assert "same command again" in err
    assert "Resuming at step" in qanet(*arguments)[2]

    np.testing.assert_equal(weights_of(broken), weights_of(whole))
    assert load(broken / "summary.json")["dev_f1"] == load(whole / "summary.json")["dev_f1"]
    assert not list(broken.glob(".partial*"))


def test_a_full_disk_leaves_the_last_checkpoint(qanet, tiny, tmp_path, monkeypatch):
    save, saves = np.savez, []

    def fills_up(file, **arrays):
        if "place" in arrays and saves.append(arrays["place"][0]) is None and len(saves) == 3:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(file, **arrays)

    monkeypatch.setattr(np, "savez", fills_up)
    assert_refused(qanet(*tiny, "--max_steps=20", f"--out_dir={tmp_path}"), "checkpoint.npz", "No space left")
    assert not list(tmp_path.glob(".partial*"))
    with np.load(tmp_path / "checkpoint.npz") as checkpoint:
        assert checkpoint["place"][0] == saves[1]
    with pytest.raises(ValueError, match="no weights yet"):
        Reader.load(tmp_path)


def test_a_loss_that_turns_nan_stops_with_advice_and_keeps_the_best_weights(qanet, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "learning_rate", lambda settings, step, *budget: 0.01 if step < 12 else 1e38)
    result = qanet(*tiny, "--max_steps=500", "--eval_steps=10", f"--out_dir={tmp_path}")
    assert_refused(result, "NaN", "best weights so far are kept", "--learning_rate")
    assert Reader.load(tmp_path).answer(QUESTION, STORY).text
