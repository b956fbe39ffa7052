import json

import numpy as np
import pytest

from qanet_tf import Reader
from qanet_tf.data.files import read_examples
from qanet_tf.deploying.compression import PROJECTION, folded
from tests.support import assert_refused, load, random_table


def test_folding_narrows_the_table_and_keeps_each_words_projection():
    table, projection = random_table(list("abcdef"), width=40), np.random.default_rng(0).normal(size=(40, 16))
    narrow, weights = folded(table, {PROJECTION: projection})
    rows = np.arange(table.size)
    assert narrow.width == 16
    np.testing.assert_allclose(narrow.vectors(rows) @ weights[PROJECTION], table.vectors(rows) @ projection, atol=0.15)


def test_a_compressed_run_reads_in_8_bits_and_nearly_as_well(qanet, trained, sample, tmp_path):
    flags = "compress", f"--model={trained}", f"--dev_file={sample}/dev.json", f"--calibration_file={sample}/train.json"
    code, out, _ = qanet(*flags, f"--out_dir={tmp_path}/small")
    assert (code, json.loads(out)["dev_f1"]) == (0, pytest.approx(load(trained / "summary.json")["dev_f1"], abs=3))
    assert all(op in (tmp_path / "small/graph.npz").read_bytes() for op in (b"MatMulIntegerToFloat", b"QLinearConv"))
    saved = load(tmp_path / "small/run.json")
    assert (len(saved["confidence"]), len(saved["decoding"]["unrelated_weights"])) == (6, 4)

    pairs = [(e.question, e.context) for e in read_examples(sample / "dev.json", "questions")]
    small, exact = (Reader.load(tmp_path / "small", runtime).answer_many(pairs) for runtime in ("onnx", "keras"))
    assert 0 < np.mean([abs(a.score - b.score) for a, b in zip(small, exact, strict=True)]) < 0.03
    assert_refused(qanet(*flags, f"--out_dir={trained}"), "already exists")
