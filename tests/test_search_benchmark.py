import json
import subprocess
import sys
from pathlib import Path

from qanet_tf.reading.ranking import WEIGHTS
from tests.support import load


def test_it_fits_weights_that_find_the_samples_answers(sample, tmp_path):
    paragraphs = [each for article in load(sample / "dev.json")["data"] for each in article["paragraphs"]]
    articles = [{"title": f"Part {at}", "paragraphs": paragraphs[at::4]} for at in range(4)]
    (tmp_path / "dev.json").write_text(json.dumps({"data": articles}))
    files = f"--dev_file={tmp_path}/dev.json", f"--filler_file={sample}/train.json"
    script = Path(__file__).parents[1] / "benchmarks" / "search.py"
    results = json.loads(
        subprocess.check_output([sys.executable, script, *files, "--questions=20", "--large_words=5000"])
    )
    assert {name: len(weights) for name, weights in results["weights"].items()} == {
        name: len(weights) for name, weights in WEIGHTS._asdict().items()
    }
    assert results["loading"][1]["words"] >= 5000
    assert results["folder"]["f1"] > 60 > results["answer_not_in_folder"]["f1"]
