"""The commands of the blinded rating study."""

import click


@click.group()
def rate() -> None:
    """Run a blinded rating study."""
