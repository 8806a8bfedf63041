"""The `sweep` command."""

from typing import Any

import click

from bodysmith import pipelines
from bodysmith.pipelines import options


@click.command()
@click.argument("file", metavar="CONFIG")
@click.argument("data", nargs=-1)
@options.out("The folder for the table and the best configuration. The same command again resumes it.")
@options.seed
@click.option("--hold-out", multiple=True, metavar="GLOB", help="People or takes kept for a final test: never used.")
@click.option("--validate", multiple=True, metavar="GLOB", help="Those to compare trials on; by default a fifth.")
@options.settings
@options.reading
@options.address
@options.config
def sweep(file: str, data: tuple[str, ...], **chosen: Any) -> None:
    """Try many settings of JADE or of augment, on Ray Tune.

    CONFIG is a sweep's YAML file, or one of jade-ablation, jade-search and augment. DATA is any mix of files and
    folders. With none, the synthetic sample set is used.
    """
    results = pipelines.sweep(file, *data, **chosen)
    from bodysmith.report.sweep import print_sweep

    print_sweep(results, chosen["out"])
