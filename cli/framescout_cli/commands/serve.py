"""`framescout serve`."""

from typing import Annotated, Literal

from typer import Argument, Option

from framescout_cli.options import DataDir


def serve(
    part: Annotated[
        Literal["all", "gateway", "retrieval", "keyframes", "worker"],
        Argument(help="One app, to run it in its own process."),
    ] = "all",
    data_dir: DataDir = None,
    host: Annotated[str | None, Option(help="Anything but loopback needs FRAMESCOUT_API_KEY.")] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="8000; 8001 for retrieval, 8002 for keyframes, 8003 for a worker."),
    ] = None,
    source: Annotated[
        list[str] | None, Option(help="A folder or bucket whose videos may be added in place.")
    ] = None,
    samples: Annotated[
        bool, Option(help="Add a small sample library, once, and print calls to try.")
    ] = False,
) -> None:
    """Run the server."""
    from framescout_cli import serving

    serving.serve(part, port, samples=samples, data_dir=data_dir, host=host, sources=source)
