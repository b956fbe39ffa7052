import json
import shutil

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.config.errors import UserError
from tests.support import QUESTION, STORY, load, weights_of


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "moved")


def edit(run, change):
    saved = load(run / "run.json")
    change(saved)
    (run / "run.json").write_text(json.dumps(saved))


def test_a_moved_run_needs_nothing_else(run, trained, monkeypatch):
    monkeypatch.setenv("QANET_CACHE", str(run / "absent"))
    assert Reader.load(run).answer(QUESTION, STORY) == Reader.load(trained).answer(QUESTION, STORY)
    assert str(trained.parents[1]) not in (run / "run.json").read_text()


def test_a_newer_format_asks_for_an_upgrade(run):
    (run / "run.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        Reader.load(run)


@pytest.mark.parametrize("name", ["run.json", "weights.npz", "words/words.json", "words/rows.npy"])
@pytest.mark.parametrize("damage", ["cut", "altered", "removed"])
def test_a_damaged_run_is_named(run, name, damage):
    content, middle = (run / name).read_bytes(), (run / name).stat().st_size // 2
    (run / name).unlink()
    if damage != "removed":
        (run / name).write_bytes(content[:middle] + (b"\xfe" * 400 + content[middle + 400 :]) * (damage == "altered"))
    with pytest.raises(UserError, match=r"moved is (damaged|not a run folder)"):
        Reader.load(run)


def test_weights_of_another_model_are_refused(run):
    edit(run, lambda saved: saved["model"]["settings"].update(width=16))
    with pytest.raises(UserError, match="does not fit"):
        Reader.load(run)


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_among_the_weights_is_not_run(run, tmp_path):
    np.savez(run / "weights.npz", **weights_of(run), extra=np.array(Payload(tmp_path / "ran")))
    with pytest.raises(UserError, match="damaged"):
        Reader.load(run)
    assert not (tmp_path / "ran").exists()


def test_the_language_cannot_name_a_module_to_import(run):
    edit(run, lambda saved: saved.update(language="..cli"))
    with pytest.raises(UserError, match="language"):
        Reader.load(run)


def test_a_graph_that_is_missing_or_of_other_weights_is_made_again_in_the_cache(run, trained, monkeypatch, tmp_path):
    monkeypatch.setenv("QANET_CACHE", str(tmp_path / "cache"))
    np.savez(run / "weights.npz", **{name: array * 0.5 for name, array in weights_of(run).items()})
    graph = (run / "graph.npz").read_bytes()
    ours, by_keras, before = (Reader.load(*how).answer(QUESTION, STORY) for how in ([run], [run, "keras"], [trained]))
    assert ours.score == pytest.approx(by_keras.score, abs=1e-4) != before.score
    assert (run / "graph.npz").read_bytes() == graph

    (run / "graph.npz").unlink()
    monkeypatch.setattr("qanet_tf.deploying.keras_runtime.load_network", None)
    assert Reader.load(run).answer(QUESTION, STORY) == ours
