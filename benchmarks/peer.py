"""usage: python benchmarks/peer.py [--dev_file=F] [--models=bundled,RUN]

Time and score readers beside DistilBERT under ONNX Runtime, from raw text to answers. It needs the extra `peer`.
Prints a table, and writes peer.json and peer.png, which plots F1 against speed."""

import logging
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from results import markdown, shown, spread

from qanet_tf.config.command import run_command
from qanet_tf.config.cores import cores
from qanet_tf.config.fields import Settings, setting
from qanet_tf.data.files import read_examples
from qanet_tf.formats.examples import Example
from qanet_tf.reading.reader import Reader
from qanet_tf.scoring.metrics import score
from qanet_tf.storage import downloads
from qanet_tf.storage.outputs import write_json

log = logging.getLogger("qanet_tf")

PEER = "DistilBERT, int8"
Answerer = Callable[[list[tuple[str, str]]], list[str]]


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    models: tuple[str, ...] = setting(("bundled",), "The run folders to measure.")
    dev_file: Path | None = setting(None, "Questions with answers. Without it, SQuAD 1.1 dev is downloaded.")
    repeats: int = setting(5, "Timed rounds. Each visits every reader, with paragraphs that none has seen.", low=1)
    questions: int = setting(300, "Questions in a round: all those of some paragraphs.", low=1)
    singles: int = setting(40, "Questions in a round that are asked one by one, each on its own paragraph.", low=1)
    float32: bool = setting(False, "Also measure DistilBERT before it is quantised.")
    out_dir: Path = setting(Path("runs/peer"), "Where the results and DistilBERT's graphs go.")


def rounds(examples: list[Example], flags: Flags) -> list[tuple[list[Example], list[Example]]]:
    """For the warm-up and each round, the questions to answer together and those to answer alone."""
    paragraphs: dict[str, list[Example]] = {}
    for example in examples:
        paragraphs.setdefault(example.context, []).append(example)
    groups = list(paragraphs.values())
    parts = np.array_split(np.random.default_rng(0).permutation(len(groups)), flags.repeats + 1)
    return [
        (
            [example for index in part for example in groups[index]][: flags.questions],
            [groups[index][0] for index in part[::-1][: flags.singles]],
        )
        for part in parts
    ]


def timed(answer: Answerer, examples: list[Example]) -> tuple[float, dict[str, str]]:
    pairs, began = [(example.question, example.context) for example in examples], time.perf_counter()
    texts = answer(pairs)
    return time.perf_counter() - began, {example.id: text for example, text in zip(examples, texts, strict=True)}


def measure(readers: dict[str, Answerer], examples: list[Example], flags: Flags) -> dict[str, Any]:
    raw: dict[str, Any] = {name: {"rate": [], "latency_ms": [], "texts": {}} for name in readers}
    asked = []
    for number, (together, alone) in enumerate(rounds(examples, flags)):
        log.info("Round %d of %d.", number, flags.repeats)
        asked += together
        for name, answer in readers.items():
            time.sleep(0.3)  # until the last reader's threads stop spinning
            seconds, texts = timed(answer, together)
            median = statistics.median(timed(answer, [example])[0] for example in alone)
            raw[name]["texts"] |= texts
            raw[name]["rate"] += [len(together) / seconds][:number]
            raw[name]["latency_ms"] += [1000 * median][:number]
    results = {}
    for name, each in raw.items():
        rate, latency = (np.array(each[key]) for key in ("rate", "latency_ms"))
        series = {"rate": rate, "rate_ratio": rate / raw[PEER]["rate"]}
        series |= {"latency_ms": latency, "latency_ratio": raw[PEER]["latency_ms"] / latency}
        results[name] = {"f1": score(asked, each["texts"])["f1"]} | {k: spread(v.tolist()) for k, v in series.items()}
    return {"cores": cores(), "questions": len(asked), "readers": results}


def plot(readers: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, each in readers.items():
        rate = each["rate"]
        errors = [[rate["median"] - rate["low"]], [rate["high"] - rate["median"]]]
        axes.errorbar(rate["median"], each["f1"], xerr=errors, fmt="o", label=name)
    axes.set(xscale="log", xlabel="questions a second, from raw text", ylabel="F1")
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    figure.savefig(path, dpi=110)


def answerer(reader: Reader) -> Answerer:
    return lambda pairs: [answer.text for answer in reader.answer_many(pairs)]


def main(flags: Flags) -> None:
    from distilbert import DistilBert, graphs

    examples = read_examples(flags.dev_file or downloads.fetch("dev_file"), "answers")
    readers = {name: answerer(Reader.load(name)) for name in flags.models}
    flags.out_dir.mkdir(parents=True, exist_ok=True)
    float32, *int8 = graphs(flags.out_dir)
    # Whether fusing its layers first helps depends on the processor, so it gets the faster of the two.
    candidates = [DistilBert(graph) for graph in int8]
    readers[PEER] = min(candidates, key=lambda peer: min(timed(peer, examples[:20])[0] for _ in range(3)))
    if flags.float32:
        readers["DistilBERT, float32"] = DistilBert(float32)
    results = measure(readers, examples, flags)
    write_json(flags.out_dir / "peer.json", results, indent=2)
    header = ["reader", "F1", "questions/s", "× the peer", "latency, ms", "× lower"]
    keys = ("rate", 0), ("rate_ratio", 1), ("latency_ms", 1), ("latency_ratio", 1)
    rows = [
        [name, f"{each['f1']:.1f}", *(shown(each[key], digits) for key, digits in keys)]
        for name, each in results["readers"].items()
    ]
    print(f"{cores()} cores; F1 on {results['questions']} questions.\n{markdown(header, rows)}")
    plot(results["readers"], flags.out_dir / "peer.png")


if __name__ == "__main__":
    run_command(Flags, main)
