"""The commands that hand out bodies and judge them."""

from typing import Any

import click

from bodysmith import pipelines
from bodysmith.pipelines import options


@click.command()
@click.argument("run")
@click.option("-n", type=int, help="How many bodies.")
@click.option("--candidates", type=int, help="In place of -n: draw this many, and keep those that pass as Parquet.")
@options.out("An .npz file, or a folder.", "PATH")
@click.option(
    "--format", type=click.Choice([*options.MESH_FORMATS, "parquet"]), help="Of a folder's files; ply by default."
)
@click.option("--arm", help="By default, the run's best.")
@click.option("--unscreened", is_flag=True, help="Raw samples: rejected ones and copies of training bodies stay in.")
@click.option("--skeleton", metavar="DATA", help="For a JADE model: bodies whose joints the new ones take in turn.")
@click.option("--anatomy", is_flag=True, help="Also write joints and part labels.")
@options.seed
@options.plugin
@options.overwrite
@options.address
@options.config
def generate(**chosen: Any) -> None:
    """Write new bodies that pass the verifier."""
    click.echo(pipelines.generate(**chosen))


@click.command()
@click.argument("run")
@click.argument("pool")
@options.out("The folder for the verdicts, as Parquet.")
@options.plugin
@options.reading
@options.address
@options.config
def screen(**chosen: Any) -> None:
    """Give every candidate a verdict.

    POOL is a Parquet pool, or bodies in the run's connectivity.
    """
    figures = pipelines.screen(**chosen)
    stages = ", ".join(f"{count:,} for {stage}" for stage, count in figures["rejected"].items())
    click.echo(
        f"{figures['accepted']:,} of {figures['n']:,} accepted ({figures['acceptance']:.1%}); rejected: {stages}"
    )
