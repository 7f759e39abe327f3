"""Fills the package's requirements from the dependency groups, which pyproject.toml cannot do by itself."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.dependency_groups import resolve_dependency_groups


class GroupsAsRequirements(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        groups = tomllib.loads(Path(self.root, "pyproject.toml").read_text())["dependency-groups"]
        metadata["dependencies"] = list(resolve_dependency_groups(groups, self.config["plain-install"]))
        metadata["optional-dependencies"] = {
            extra: list(resolve_dependency_groups(groups, extra)) for extra in self.config["extras"]
        }
