"""A smaller and faster copy of a run."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.files import read_examples
from qanet_tf.reading.calibration import dev_summary
from qanet_tf.reading.fitting import calibrate
from qanet_tf.runs.folder import SUMMARY, WEIGHTS, WORDS, RunFolder
from qanet_tf.storage.archive import checksum, save_arrays
from qanet_tf.storage.outputs import atomic, check_new_folder, write_json
from qanet_tf.text.tokens import Tokenizer
from qanet_tf.text.word_table import WordTable, quantise

PROJECTION = "embed/project/kernel"


def compress(
    source: RunFolder, dev_file: Path, out_dir: Path, calibration_files: Sequence[Path] = ()
) -> dict[str, Any]:
    """Write the copy, and return its summary."""
    check_new_folder(out_dir)
    card, summary, (table, weights) = source.model_card(), source.summary(), folded(*source.parts)
    dev = read_examples(dev_file, "answers")
    mixed = [example for path in calibration_files for example in read_examples(path, "answers")]
    corpus = Corpus.of([*dev, *mixed], Tokenizer(source.language))
    if not corpus.lengths_to_read.any():
        raise UserError(f"{dev_file}: every question or its context is empty.")
    from qanet_tf.models.backend import require_tensorflow
    from qanet_tf.models.loading import load_network

    require_tensorflow("compressing")
    from qanet_tf.deploying.quantisation import save_8_bit_graph

    with atomic(out_dir) as partial:
        table.save(partial / WORDS)
        save_arrays(partial / WEIGHTS, {name: array.astype(np.float16) for name, array in weights.items()})
        card = dataclasses.replace(card, words=checksum(partial / WORDS))
        decoding = dataclasses.replace(source.decoding, clean_answers=True)
        folder = dataclasses.replace(source, path=partial, card=card, decoding=decoding)
        save_8_bit_graph(folder, network := load_network(folder), corpus)
        folder, scores = calibrate(folder, dev, mixed)
        folder.write()
        summary |= {"parameters": network.parameters()} | dev_summary(scores)
        write_json(partial / SUMMARY, summary, indent=2)
    return summary


def folded(table: WordTable, weights: dict[str, np.ndarray]) -> tuple[WordTable, dict[str, np.ndarray]]:
    """For a projection U·S·Vᵀ that narrows the vectors, the table takes U·Vᵀ, and the projection keeps V·S·Vᵀ."""
    projection = weights[PROJECTION].astype(np.float32)
    if table.width <= projection.shape[1]:
        return table, weights
    u, s, vt = np.linalg.svd(projection, full_matrices=False)
    # Unlike the whole projection, that leaves the channels of like size, which suits 8 bits and word dropout.
    vectors = table.vectors(np.arange(table.size)) @ (u @ vt)
    return WordTable(table.words, table.rows, *quantise(vectors)), weights | {PROJECTION: (vt.T * s) @ vt}
