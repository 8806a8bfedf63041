"""The commands of the blinded rating study."""

from typing import Any

import click

from bodysmith import pipelines
from bodysmith.pipelines import options


@click.group()
def rate() -> None:
    """Run a blinded rating study."""


@rate.command()
@click.argument("run")
@options.out("The folder for the raters' page and your key.")
@click.option("--arm", multiple=True, help="Repeatable. By default the paper's four diffusion arms, and the best.")
@click.option(
    "-n", "--count", default=50, show_default=True, help="Accepted bodies from each arm, and as many rejected."
)
@click.option("--max-draws", default=50_000, show_default=True, help="Raw samples from one arm, at most.")
@click.option("--seed", type=int, help="Repeats a study. By default a secret one, which the key records.")
@click.option("--overwrite", is_flag=True, help="Replace another study at --out. Its ratings can no longer be scored.")
@options.plugin
@options.config
def make(**chosen: Any) -> None:
    """Make the page that raters open, and its key.

    RUN is a run folder or a JADE model.
    """
    click.echo(pipelines.rate_make(**chosen))


@rate.command()
@click.argument("study", metavar="DIR")
@click.argument("ratings", nargs=-1, required=True)
@click.option("--out", metavar="DIR", help="The folder for the tables; by default DIR/scores.")
@click.option("--seed", type=int, default=0, help="Of the bootstrap.")
@options.config
def score(study: str, ratings: tuple[str, ...], **chosen: Any) -> None:
    """Compare the raters with the verifier.

    DIR is the folder from `rate make`. RATINGS are the files that raters saved, or folders of them.
    """
    scores = pipelines.rate_score(study, *ratings, **chosen)
    from bodysmith.rating.tables import SCORES, print_scores

    print_scores(scores, chosen["out"] or f"{study.rstrip('/')}/{SCORES}")
