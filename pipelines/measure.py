"""Tape measurements of registered bodies in any pose. It calls the library directly, and never starts Ray."""

import numpy as np

from bodysmith.anthropometry.measurements import Tape, measurements_to_columns
from bodysmith.arrays import Arrays
from bodysmith.datasets.reader import read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.store.location import PathLike
from bodysmith.study.run import load_run


def measure(*data: PathLike, rig: PathLike | None = None, reading: Reading = Reading()) -> Arrays:
    """A table by column: each body's name, then its measurements in centimetres and litres.

    `rig` is a run made from bodies in the same connectivity. Without one, the rig is the body model's, if the
    data were posed with one, and is otherwise fitted to the data.
    """
    if not data:
        raise InputError("nothing to measure: name some files or folders")
    given = None if rig is None else load_run(rig).rig
    dataset = read_bodies(data, reading, like=given)
    known = given or dataset.rig
    if known is None:
        from bodysmith.body.rigging import fit_rig  # slow to import

        known = fit_rig(dataset.bodies)
    tape = Tape(known)
    values = np.concatenate([tape.measure(block) for block in dataset.bodies.blocks()])
    return {"name": dataset.bodies.names, **measurements_to_columns(values)}


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("measure")
