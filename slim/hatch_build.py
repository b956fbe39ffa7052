"""Fills in the slim install's metadata from the whole package's."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class FromWholePackage(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        whole = tomllib.loads((Path(self.root).parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        metadata.update({field: whole[field] for field in metadata["dynamic"]})
        kept = [line for line in whole["dependencies"] if Requirement(line).name not in self.config["without"]]
        metadata["dependencies"] = kept + self.config["ceilings"]
