"""The `jade evaluate` command."""

from collections.abc import Callable
from typing import Any

import click

from bodysmith import pipelines
from bodysmith.errors import InputError
from bodysmith.pipelines import options


def _methods(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    methods: dict[str, str] = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not (name and path) or name in methods:
            raise InputError(f"--{option.name} {pair}: must be NAME=PATH, with a name of its own")
        methods[name] = path
    return methods


def _outside(flag: str, what: str) -> Callable[[options.Command], options.Command]:
    return click.option(flag, multiple=True, metavar="NAME=PATH", callback=_methods, help=f"{what} Repeatable.")


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@options.out("The folder for evaluation.json and report.html.")
@click.option("--split", type=click.Choice(("held-out", "training")), help="By default held-out, if the model has one.")
@click.option("-n", type=int, default=500, show_default=True, help="Samples, and at most this many evaluated bodies.")
@_outside("--reconstructions", "An outside method's meshes of the evaluated bodies, by their names or in their order.")
@_outside("--samples", "An outside method's new bodies.")
@options.seed
@options.reading
@options.config
def evaluate(model: str, data: tuple[str, ...], **chosen: Any) -> None:
    """Measure reconstruction and generation, beside baselines.

    DATA are bodies to evaluate on, in the model's connectivity. With none, one of the model's own splits is used.
    """
    figures = pipelines.jade_evaluate(model, *data, **chosen)
    from bodysmith.report.jade_tables import evaluation_sheets
    from bodysmith.report.sheets import print_sheet

    for sheet in evaluation_sheets(figures):
        print_sheet(sheet)
    kind = (
        "The bodies are the synthetic sample set."
        if figures["synthetic"]
        else "The report shows real bodies: it is private."
    )
    click.echo("\n".join([*figures["notes"], kind, f"Report: {chosen['out'].rstrip('/')}/report.html"]))
