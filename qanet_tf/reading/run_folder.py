"""The run folder: JSON and plain arrays, with all that is needed to load a model or an ensemble."""

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import Decoding, ModelSettings
from qanet_tf.data.archive import DAMAGE, checksum, load_arrays
from qanet_tf.data.outputs import write_json
from qanet_tf.data.word_table import WordTable
from qanet_tf.reading.ensembles import Average, Conditional, Vote, member_decoding
from qanet_tf.reading.runs import ProbabilityRun, Run

FORMAT = 1
PARTS = RUN, SUMMARY, WEIGHTS, WORDS, MEMBERS = "run.json", "summary.json", "weights.npz", "words", "members"
CHECKPOINT = "checkpoint.npz"


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    """`training` is all that decided the weights, and tells one run from another. `words` is the table's checksum."""

    settings: ModelSettings
    has_null: bool
    words: int
    training: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class EnsembleCard:
    """Member i is the run folder members/i."""

    method: str
    weights: list[float]
    seed: int


@dataclass(frozen=True, kw_only=True)
class RunFolder:
    """A folder and the content of its run.json, which describes either a model or an ensemble."""

    path: Path
    language: str
    decoding: Decoding
    card: ModelCard | EnsembleCard

    @classmethod
    def open(cls, path: Path) -> Self:
        if not (path / RUN).is_file():
            cause = f"it has no {RUN}" if path.exists() else "no such folder"
            raise UserError(f"{path} is not a run folder: {cause}. `qanet train --out_dir=RUN` makes one.")
        with _damage_named(path):
            saved = json.loads((path / RUN).read_bytes())
            version = saved["format"]
            if version <= FORMAT:
                card: ModelCard | EnsembleCard
                if "model" in saved:
                    card = ModelCard(**saved["model"] | {"settings": ModelSettings(**saved["model"]["settings"])})
                else:
                    card = EnsembleCard(**saved["ensemble"])
                return cls(path=path, language=saved["language"], decoding=Decoding(**saved["decoding"]), card=card)
        raise UserError(f"{path} has format {version}, and this release reads up to {FORMAT}. Upgrade qanet-tf.")

    def write(self) -> None:
        saved = {"format": FORMAT, "language": self.language, "decoding": dataclasses.asdict(self.decoding)}
        saved["model" if isinstance(self.card, ModelCard) else "ensemble"] = dataclasses.asdict(self.card)
        write_json(self.path / RUN, saved, indent=2)

    def summary(self) -> dict[str, Any]:
        if not (self.path / SUMMARY).exists():
            raise UserError(f"{self.path} has not finished training. Run its `qanet train` command again.")
        with _damage_named(self.path):
            return dict(json.loads((self.path / SUMMARY).read_bytes()))

    def copy_to(self, target: Path) -> None:
        """Copy the run without its logs."""
        target.mkdir(parents=True)
        for name in PARTS:
            if (source := self.path / name).exists():
                (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target / name)

    def model_card(self) -> ModelCard:
        if not isinstance(self.card, ModelCard):
            raise UserError(f"{self.path} is an ensemble. Choose one of the runs in {self.path / MEMBERS}.")
        return self.card

    def model_parts(self) -> tuple[ModelCard, WordTable, dict[str, np.ndarray]]:
        """A single model's card, word table and weights, checked against their checksums."""
        card = self.model_card()
        if not (self.path / WEIGHTS).exists() and not (self.path / SUMMARY).exists():
            raise UserError(f"{self.path} has no weights yet. Run its `qanet train` command again to finish it.")
        with _damage_named(self.path):
            if checksum(self.path / WORDS) != card.words:
                raise ValueError("its word table has a wrong checksum")
            return card, WordTable.load(self.path / WORDS), load_arrays(self.path / WEIGHTS)

    def load(self) -> Run:
        return self._load_ensemble(self.card) if isinstance(self.card, EnsembleCard) else self._load_model()

    def _load_model(self) -> Run:
        card, table, weights = self.model_parts()
        from qanet_tf.models.network import Network
        from qanet_tf.reading.single import SingleRun

        with _damage_named(self.path):
            network = Network(card.settings, table, has_null=card.has_null)
            shapes = {name: tuple(variable.shape) for name, variable in network.named_variables().items()}
            if shapes != {name: array.shape for name, array in weights.items()}:
                raise ValueError(f"{WEIGHTS} does not fit the model that {RUN} describes")
            network.assign(weights)
        return SingleRun(network, self.decoding)

    def _load_ensemble(self, card: EnsembleCard) -> Run:
        folders = [RunFolder.open(self.path / MEMBERS / str(index)) for index in range(len(card.weights))]
        members = [dataclasses.replace(f, decoding=member_decoding(f.decoding, self.decoding)).load() for f in folders]
        averaged = [member for member in members if isinstance(member, ProbabilityRun)]
        if card.method == "average" and members and averaged == members:
            return Average(averaged, card.weights, self.decoding)
        if card.method == "vote" and members:
            return Vote(members, card.seed, self.decoding)
        if card.method == "conditional" and len(members) == 2:
            return Conditional(members, self.decoding)
        raise UserError(f"{self.path} is damaged: its members do not fit the method {card.method}. Copy it again.")


@contextlib.contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = f"{RUN} lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise UserError(f"{path} is damaged: {cause}. Copy it again, or train a new run.") from error


def run_files(path: Path) -> list[Path]:
    """The files that the run at `path` consists of, which no output may replace."""
    return [file for name in (*PARTS, CHECKPOINT) for file in (path / name, *(path / name).rglob("*"))]
