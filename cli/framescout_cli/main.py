"""The list of commands, and how an error ends one."""

import gc
import pkgutil
import sys
from typing import Annotated

import typer

from framescout import FramescoutError
from framescout_cli.terminal import warn

COMMANDS = {
    "serve": "commands.serve:serve",
    "add": "commands.add:add",
    "search": "commands.search:search",
    "keyframes": "commands.questions:keyframes",
    "ask": "commands.questions:ask",
    "list": "commands.library:list_videos",
    "update": "commands.library:update",
    "remove": "commands.library:remove",
    "status": "commands.library:status",
    "train": "commands.train:train",
    "import": "commands.library:import_vectors",
    "mcp": "commands.mcp:mcp",
    "eval": "evaluation.commands:app",
    "backup": "operating:backup",
    "restore": "operating:restore",
    "migrate": "operating:migrate",
    "prefetch": "operating:prefetch",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("framescout"))
        raise typer.Exit


def _framescout(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print it.")] = False,
) -> None:
    """Framescout finds the video, then finds the frames."""


def main() -> None:
    app = typer.Typer(
        callback=_framescout, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    # Only the command that is named is imported.
    for name in COMMANDS.keys() & sys.argv[1:2] or COMMANDS:
        command = pkgutil.resolve_name(f"framescout_cli.{COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    gc.freeze()  # or collecting what was imported takes a tenth of a short command
    try:
        app(prog_name="framescout")
    except (FramescoutError, OSError) as error:
        warn(f"framescout: {error}")
        sys.exit(1)
