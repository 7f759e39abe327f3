"""Follows the Dockerfile without a container engine, with its paths moved under a folder."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
VENV = "/opt/framescout"
SOURCE = "/source"


def instructions(stage):
    """(instruction, argument) for a stage, after those of the stages that it starts from."""
    stages = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        instruction, _, argument = line.partition(" ")
        if instruction == "FROM":
            parent, _, name = argument.split()
            current = stages[name] = list(stages.get(parent, []))
        elif instruction.isupper():
            current.append((instruction, argument))
    return stages[stage]


def last(stage, wanted):
    return dict(instructions(stage))[wanted]


class Image:
    """A target's Python environment.

    Left out are its steps on the system, such as apt and useradd, and the defaults of build arguments, so
    torch comes from wherever this machine's pip finds it.
    """

    def __init__(self, target, folder, **build_arguments):
        self.target, self._folder = target, folder
        self.venv = Path(self._moved(VENV))
        self._source = Path(self._moved(SOURCE))
        self._source.mkdir(parents=True)
        self._outside = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("AWS_", "FRAMESCOUT_", "PG", "PYTHON")) or name.endswith("MODEL_DIR")
        }
        copied = [
            argument.split()[0].removeprefix("--from=")
            for instruction, argument in instructions(target)
            if instruction == "COPY" and argument.endswith(f"{VENV} {VENV}")
        ]
        # The image lays those stages over one another. Here they share a folder, so common steps run once.
        for instruction, argument in dict.fromkeys(step for stage in copied for step in instructions(stage)):
            if instruction == "COPY":
                self._copy(argument.split()[:-1])
            elif instruction == "RUN":
                self._run(argument, build_arguments)

    @property
    def environment(self):
        pairs = (
            pair.split("=", 1)
            for instruction, argument in instructions(self.target)
            if instruction == "ENV"
            for pair in shlex.split(argument)
        )
        # This machine's model cache stands in for the volume.
        return self._outside | {
            name: self._moved(value).replace("$PATH", os.defpath)
            for name, value in pairs
            if not value.startswith("/models")
        }

    def command(self, *arguments):
        entrypoint, default = (json.loads(last(self.target, name)) for name in ("ENTRYPOINT", "CMD"))
        return [*entrypoint, *(arguments or default)]

    def python(self, *arguments):
        return subprocess.check_output(
            [self.venv / "bin/python", *arguments], env=self.environment, cwd=self._folder, text=True
        )

    def packages(self):
        listed = json.loads(self.python("-m", "pip", "list", "--format=json"))
        return {package["name"].lower().replace("_", "-") for package in listed}

    def _moved(self, text):
        for path in (VENV, SOURCE, "/data"):
            text = text.replace(path, f"{self._folder}{path}")
        return text

    def _copy(self, names):
        if names == ["."]:
            rules = (ROOT / ".dockerignore").read_text().splitlines()
            names = [rule.removeprefix("!") for rule in rules if rule.startswith("!")]
        for name in names:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, self._source / name)

    def _run(self, line, build_arguments):
        path = f"{self.venv}/bin:{os.defpath}"
        # Compiling every module takes longer than installing it.
        environment = self._outside | build_arguments | {"PATH": path, "PIP_COMPILE": "0"}
        line = self._moved(line).replace("python -m venv", f"{shlex.quote(sys.executable)} -m venv")
        subprocess.run(line, shell=True, check=True, cwd=self._source, env=environment)
