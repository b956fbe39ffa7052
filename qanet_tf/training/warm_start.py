"""--init_from: starting from the layers of another run that fit."""

import logging
from collections import defaultdict

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.models.network import WORD_ROWS, Network
from qanet_tf.runs.folder import RunFolder
from qanet_tf.text.word_table import UNKNOWN

log = logging.getLogger(__name__)


def warm_start(network: Network, source: RunFolder) -> None:
    """Copy each layer whose weights all have the same names and shapes, and learned word rows by their word."""
    table, ours, theirs = source.parts[0], network.arrays(), dict(source.parts[1])
    if WORD_ROWS in ours and WORD_ROWS in theirs and ours[WORD_ROWS].shape[1] == theirs[WORD_ROWS].shape[1]:
        rows, mapped = table.lookup(network.table.words), ours[WORD_ROWS].copy()
        known = rows != UNKNOWN
        mapped[np.append(network.table.rows[known], UNKNOWN)] = theirs[WORD_ROWS][np.append(rows[known], UNKNOWN)]
        theirs[WORD_ROWS] = mapped
        log.info("Word rows from %s: %d of %d words.", source.path, known.sum(), len(known))

    layers = defaultdict(list)
    for name in ours:
        layers[name.rpartition("/")[0]].append(name)
    fits = {
        layer: all(name in theirs and theirs[name].shape == ours[name].shape for name in names)
        for layer, names in layers.items()
    }
    if not any(fits.values()):
        raise UserError(
            f"--init_from={source.path} has no layer in common with this model: their widths or encoders differ. "
            "Leave out --preset and the model's flags to take that run's."
        )
    network.assign({name: theirs[name] for layer, names in layers.items() if fits[layer] for name in names})
    for verb, outcome in (("Copied", True), ("Skipped", False)):
        shown = _shortened(fits, outcome) or "nothing"
        log.info("%s %d of %d layers: %s.", verb, [*fits.values()].count(outcome), len(fits), shown)
    if left := _shortened({name.rpartition("/")[0]: name in ours for name in theirs}, False):
        log.info("Left behind, as this model lacks them: %s.", left)
    if source.model_card().has_null and not network.has_null:
        log.warning("warning: with no unanswerable questions to train on, this run will not abstain as that one did.")


def _shortened(fits: dict[str, bool], outcome: bool) -> str:
    """The layers with this outcome, each under the shortest path whose layers all share it."""
    others = [f"{layer}/" for layer, fit in fits.items() if fit != outcome]
    names: dict[str, None] = {}
    for layer in (layer for layer, fit in fits.items() if fit == outcome):
        paths = ("/".join(layer.split("/")[:depth]) for depth in range(1, layer.count("/") + 2))
        names[next((path for path in paths if not any(o.startswith(f"{path}/") for o in others)), layer)] = None
    return ", ".join(names)
