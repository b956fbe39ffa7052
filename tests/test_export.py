import json
import subprocess
import sys

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.runs.folder import BUNDLED
from tests.support import QUESTION, STORY, assert_refused, load, run_process

BATCHES = [[(QUESTION, STORY)], [("Which ship?", STORY), (QUESTION, "Osk baked. " * 9 + STORY), ("Who?", "Ada")]]

# It knows the exported files and their description, and nothing of this package.
CONSUMER = """
import json, sys
import numpy as np

kind, model, notes, *batches = sys.argv[1:]
how = json.load(open(notes))["decoding"]
if kind == "onnx":
    import onnxruntime
    session = onnxruntime.InferenceSession(model)
    read = lambda batch: session.run(["logits"], batch)[0]
else:
    import tensorflow as tf
    loaded = tf.saved_model.load(model)
    read = lambda batch: loaded.signatures["serving_default"](**batch)["logits"].numpy()
spans = []
for batch in batches:
    for starts, ends in read(dict(np.load(batch)))[:, :, 1:]:
        def total(span):
            more = span[1] - span[0]
            return starts[span[0]] + ends[span[1]] - how["length_penalty"] * more - how["one_word_penalty"] * (not more)
        places = range(len(starts))
        spans.append(max(((i, j) for i in places for j in places[i : i + how["max_answer_tokens"]]), key=total))
assert "qanet_tf" not in sys.modules
print(json.dumps(spans))
"""


@pytest.mark.parametrize(("kind", "run"), [("onnx", "bundled"), ("saved_model", "bundled"), ("saved_model", "rnn")])
def test_an_export_gives_the_same_spans_in_a_fresh_process(qanet, abstaining, tmp_path, kind, run):
    folder, output = BUNDLED if run == "bundled" else abstaining, tmp_path / "model"
    assert qanet("export", f"--model={folder}", f"--format={kind}", f"--output={output}")[:2] == (0, "")
    beside = f"{output}." if kind == "onnx" else f"{output}/assets.extra/"
    notes, vocabulary = (load(tmp_path / f"{beside}{name}.json") for name in ("inputs", "vocabulary"))

    reader, offsets = Reader.load(folder, abstain=False, clean_answers=False), []
    for index, pairs in enumerate(BATCHES):
        batch, places = reader.inputs(pairs)
        assert {name: (str(a.dtype), a.ndim) for name, a in batch.items()} == {
            name: (each["type"], len(each["shape"])) for name, each in notes["inputs"].items()
        }
        np.savez(tmp_path / f"{index}.npz", **batch)
        offsets += places
    assert batch["rows"][batch["context"][0, 1 + 1]] == vocabulary["sailed"]

    arguments = kind, output, f"{beside}inputs.json", tmp_path / "0.npz", tmp_path / "1.npz"
    result = subprocess.run([sys.executable, "-c", CONSUMER, *arguments], capture_output=True, text=True, check=True)
    spans = [
        (each[first, 0], each[last, 1]) for each, (first, last) in zip(offsets, json.loads(result.stdout), strict=True)
    ]
    assert spans == [(answer.start, answer.end) for pairs in BATCHES for answer in reader.answer_many(pairs)]


def test_saving_a_model_says_one_line(trained, tmp_path):
    result = run_process("export", f"--model={trained}", "--format=saved_model", f"--output={tmp_path}/model")
    assert (result.returncode, result.stderr) == (0, f"Wrote {tmp_path}/model\n")


def test_an_export_replaces_neither_a_folder_nor_its_run(qanet, trained):
    flags = "export", f"--model={trained}"
    assert_refused(qanet(*flags, "--format=saved_model", f"--output={trained}"), "--output", "already exists")
    assert_refused(qanet(*flags, "--format=onnx", f"--output={trained}/weights.npz"), "input")
