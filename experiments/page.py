"""The results page. Its prose stays, and what stands between two markers is replaced from results.json."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.results import markdown
from experiments.decoding import LONGEST
from experiments.plan import GUPTA_SINGH_1, GUPTA_SINGH_7, MOVVA_MENON, PUBLISHED_SIZE, Experiment
from qanet_tf.storage.outputs import atomic, write_json

Records = dict[str, dict[str, dict[str, Any]]]  # by scale and by experiment
SCALES = {"cpu": "CPU scale", "full": "full scale"}


def update(docs: Path, scale: str, name: str, record: dict[str, Any]) -> None:
    """Put one experiment's figures among those that are there, and write the tables and the plot again."""
    docs.mkdir(parents=True, exist_ok=True)
    saved, page = docs / "results.json", docs / "results.md"
    records: Records = json.loads(saved.read_bytes()) if saved.exists() else {each: {} for each in SCALES}
    records[scale][name] = record
    write_json(saved, records, indent=1)
    studies = {SCALES[each]: row["decoding"] for each in SCALES for row in records[each].values() if "decoding" in row}
    parts = {
        "published-size": _table(PUBLISHED_SIZE, records),
        "movva-menon": _table(MOVVA_MENON, records),
        "decoding": _decoding(studies),
        "gupta-singh-1": _table(GUPTA_SINGH_1, records),
        "gupta-singh-7": _table(GUPTA_SINGH_7, records),
    }
    text = page.read_text(encoding="utf-8") if page.exists() else "# Results\n"
    for key, part in parts.items():
        before, *after = re.split(f"<!-- {key} -->.*<!-- /{key} -->", text, flags=re.DOTALL)
        text = f"{before}<!-- {key} -->\n{part}\n<!-- /{key} -->" + "".join(after or ["\n"])
    with atomic(page) as partial:
        partial.write_text(text, encoding="utf-8")
    if studies:
        _histograms(studies, docs / "answer-lengths.png")


def _table(experiments: Sequence[Experiment], records: Records) -> str:
    rows = []
    for experiment in experiments:
        row = [experiment.label, "{:.1f} / {:.1f}".format(*experiment.published) if experiment.published else ""]
        for scale in SCALES:
            record = records[scale].get(experiment.name)
            declared = scale in experiment.flags or experiment.members
            row += [_scores(record), _cost(record)] if record else ["not run" if declared else "", ""]
        rows.append(row)
    header = ["model", "published F1 / EM", *(cell for name in SCALES.values() for cell in (name, "budget"))]
    return markdown(header, rows)


def _scores(record: dict[str, Any]) -> str:
    return f"{record['f1']:.1f} / {record['exact']:.1f}"


def _cost(record: dict[str, Any]) -> str:
    if "seed" not in record:
        return "its members'"
    return f"{record['steps']:,} steps, seed {record['seed']}, {record['hardware']}"


def _decoding(studies: dict[str, Any]) -> str:
    if not studies:
        return "not run"
    header, ways = ["decoding"], next(iter(studies.values()))["ways"]
    rows = [[way] for way in ways] + [["true answers"]]
    for scale, study in studies.items():
        header += [f"{scale}: F1 / EM", "end before start", "one word", f"{LONGEST} words or more"]
        true = {"lengths": study["true_lengths"]}
        for row, way in zip(rows, [*study["ways"].values(), true], strict=True):
            shares = (f"{100 * way['lengths'][words] / sum(way['lengths']):.1f}%" for words in (0, 1, LONGEST))
            row += [_scores(way) if way is not true else "", *shares]
    fitted = ["{}: {:g} a token, and {:g} for one word".format(name, *s["penalties"]) for name, s in studies.items()]
    return (
        f"{markdown(header, rows)}\n\nFitted penalties, {'; '.join(fitted)}.\n\n![Answer lengths](answer-lengths.png)"
    )


def _histograms(studies: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 2.8 * len(studies)), layout="constrained")
    grid = figure.subplots(len(studies), 4, sharey=True, squeeze=False)
    for row, (scale, study) in zip(grid, studies.items(), strict=True):
        for axes, (name, way) in zip(row, study["ways"].items(), strict=True):
            axes.bar(range(LONGEST + 1), way["lengths"], label="predicted")
            axes.step(range(LONGEST + 1), study["true_lengths"], where="mid", color="black", label="true")
            axes.set(title=name, xlabel=f"words (last bar: {LONGEST} or more)")
        row[0].set(ylabel=f"answers, {scale}")
        row[-1].legend()
    figure.savefig(path, dpi=90)
