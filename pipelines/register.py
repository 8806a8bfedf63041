"""Scans with no shared connectivity become bodies: one Ray Data task a scan."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bodysmith.actors.registration import NO_MEMORY, describe, register_file
from bodysmith.arrays import Strings
from bodysmith.body.rig import Rig
from bodysmith.body.rigging import fit_rig, model_to_rig
from bodysmith.datasets.clips import distinct_names
from bodysmith.datasets.reader import read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.formats.export import Batch, check_output, write_bodies
from bodysmith.formats.meshes import read_whole, suffix_of
from bodysmith.formats.npz import open_archive
from bodysmith.formats.smpl import read_smpl
from bodysmith.geometry.bodies import Bodies, arrays_to_bodies
from bodysmith.geometry.rigid import transform
from bodysmith.pipelines.cluster import gather_shards
from bodysmith.pipelines.inputs import list_clips, read_registered
from bodysmith.pipelines.progress import step
from bodysmith.pipelines.resources import require_visible
from bodysmith.pipelines.startup import connect
from bodysmith.registration.method import Method
from bodysmith.registration.outcome import Outcome
from bodysmith.registration.population import frechet_template
from bodysmith.registration.scans import VERSION, convert_bodies, register_example, rig_to_template
from bodysmith.registration.sphere import bodies_to_grid, find_twins
from bodysmith.registration.surface import Surface
from bodysmith.registration.template import Template, open_rig
from bodysmith.report.registration import PAGE, write_registration_report
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location, PathLike
from bodysmith.store.ownership import check_folder, claim_folder, read_marker
from bodysmith.store.records import read_record, write_record
from bodysmith.study.run import KIND as RUN
from bodysmith.study.run import load_run

KIND = "registration"
OPEN_BODY = "open-body"
FEW = 6  # scans: so many are done before Ray would have started


class NoneRegistered(InputError):
    """Every scan failed or is doubtful."""

    def __init__(self, message: str, names: Strings, outcomes: list[Outcome]) -> None:
        super().__init__(message)
        self.names, self.outcomes = names, outcomes


@dataclass(frozen=True)
class Registered:
    bodies: Bodies  # in the template's connectivity, without the scans that failed or are doubtful
    rig: Rig  # the template's
    names: Strings  # of the scans that had to be registered, whatever became of them
    outcomes: list[Outcome]  # of those
    report: str = ""  # the page, if one was written

    def __str__(self) -> str:
        errors = [1000 * outcome.quality.error for outcome in self.outcomes if outcome.status == "registered"]
        statuses = [outcome.status for outcome in self.outcomes]
        parts = [
            f"bodies: {len(self.bodies):,}, of {self.bodies.vertex_count:,} vertices",
            (len(statuses) < len(self.bodies)) * "they shared a connectivity, and keep their correspondence",
            f"mean fit error {np.mean(errors):.2f} mm" if errors else "",
            *(f"{statuses.count(status):,} {status}" for status in ("doubtful", "failed") if status in statuses),
        ]
        return "; ".join(filter(None, parts)) + bool(self.report) * f"\nPictures (private): {self.report}"


def register(
    *scans: PathLike,
    out: PathLike,
    format: str | None = None,
    template: Rig | PathLike | None = None,
    method: Method = Method(),
    rounds: int = 0,
    grid: int = 0,
    keep_doubtful: bool = False,
    overwrite: bool = False,
    reading: Reading = Reading(),
    address: str | None = None,
) -> Registered:
    """Writes the scans in one connectivity, each in its own file's coordinates, to an .npz file or a folder.

    Fit errors, pictures and what a second call can reuse go to the folder OUT.registration. `rounds` registers
    the bodies again to their Frechet template; `grid` samples them on a sphere grid of that side.
    """
    target = Location.of(out)
    format = check_output(target, format, overwrite)
    folder = target.parent / f"{target.name[:-4] if format == 'npz' else target.name}.{KIND}"
    check_folder(folder, KIND)
    if rounds < 0 or not (grid == 0 or 8 <= grid <= 1024):
        raise InputError("--rounds must be 0 or more, and --grid from 8 to 1,024")
    rig = None if template is None else read_template(template)
    if grid and rig:
        _require_sphere(rig, template)

    try:
        claim = claim_folder(folder, KIND)
        found = register_scans(scans, reading, rig, address, folder, claim, method=method, keep_doubtful=keep_doubtful)
    except NoneRegistered as error:
        if not any(outcome.status == "doubtful" for outcome in error.outcomes):
            raise
        page = _report(folder, error.names, error.outcomes)
        raise InputError(f"{error}; see {page}, and give --keep-doubtful to write doubtful fits") from None
    bodies = found.bodies
    if rounds:
        with connect(address) if address or rounds * len(bodies) > 2 * FEW else nullcontext():
            held = replace(bodies, read=bodies.load().__getitem__)
            bodies = frechet_template(held, rounds, each=partial(gather_shards, "registering to the mean")).bodies
    if grid:
        _require_sphere(found.rig, scans[0])
        bodies = bodies_to_grid(bodies, found.rig.rest, grid, method.sphere_map)
    write_bodies(
        target,
        _in_input_coordinates(bodies),
        len(bodies),
        bodies.faces,
        format=format,
        fingerprint=fingerprint(bodies, bodies.to_input),
        rig=None if grid else found.rig,
        overwrite=overwrite,
    )
    return replace(found, bodies=bodies, report=_report(folder, found.names, found.outcomes) if found.outcomes else "")


def register_scans(
    data: Sequence[PathLike],
    reading: Reading = Reading(),
    template: Rig | PathLike | None = None,
    address: str | None = None,
    kept: Location | None = None,
    claim: AbstractContextManager[object] | None = None,
    *,
    method: Method = Method(),
    keep_doubtful: bool = False,
    fit_on: Callable[[Bodies], Bodies] | None = None,
) -> Registered:
    """The scans as upright bodies in metres. Each that is left out is named on standard error, with its cause.

    Outcomes are reused from the folder `kept`, and saved there. Nothing is written, and `claim` is not entered,
    until a scan has been registered; if none can be, that is an InputError. Of bodies that share a
    connectivity, `fit_on` picks those that their rig or their common map may be fitted to.
    """
    rig = None if template is None else read_template(template)
    clips = list_clips(data, reading)
    loose = all(clip.layout == "mesh" for clip in clips)
    if len(clips) > 1 or not loose:
        try:
            shared = read_registered(data, reading)
        except InputError as error:
            if not loose:
                raise
            if rig is None:
                raise InputError(f"{error}; to register each mesh afresh, give --template {OPEN_BODY}") from None
            shared = None
        if shared:
            return _keep_correspondence(*shared, rig, method, fit_on or (lambda bodies: bodies))

    chosen, names = rig_to_template(rig or open_rig()), np.array(distinct_names(clips), str)
    usable = ("registered", "doubtful") if keep_doubtful else ("registered",)
    files = [clip.file for clip in clips]
    outcomes = _outcomes(files, reading.units, chosen, method, address, kept, claim, usable)
    rows = [row for row, outcome in enumerate(outcomes) if outcome.status in usable]
    if not rows:
        others = f"; none of the {len(files):,} scans could be registered" * (len(files) > 1)
        raise NoneRegistered(f"{files[0]}: {outcomes[0].quality.doubt}{others}", names, outcomes)
    for file, outcome in zip(files, outcomes, strict=True):
        if outcome.status != "registered":
            line = f"{'doubtful' if outcome.status in usable else 'left out'}: {file}: {outcome.quality.doubt}"
            print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr)
    people, takes = zip(*((clips[row].person, clips[row].take) for row in rows), strict=True)
    vertices = np.array([outcomes[row].vertices for row in rows])
    bodies = arrays_to_bodies(vertices, chosen.rig.faces, names[rows], people, takes)
    bodies = replace(bodies, to_input=np.array([outcomes[row].to_input for row in rows]))
    return Registered(bodies, chosen.rig, names, outcomes)


def read_template(template: Rig | PathLike) -> Rig:
    """The rig of a run, a SMPL file, a body mesh, or OPEN_BODY."""
    if isinstance(template, Rig):
        return template
    if template == OPEN_BODY:
        return open_rig()
    place = Location.of(template)
    if place.is_folder() and (read_marker(place) or {}).get("kind") == RUN:
        return load_run(template).rig
    model = suffix_of(place) == "pkl" and place.is_file()
    if suffix_of(place) == "npz" and place.is_file():
        with open_archive(place) as archive:
            model = "v_template" in archive
    return model_to_rig(read_smpl(place).to_body_model()) if model else fit_rig(read_bodies([template]).bodies)


def _outcomes(
    files: list[Location],
    units: str | None,
    template: Template,
    method: Method,
    address: str | None,
    kept: Location | None,
    claim: AbstractContextManager[object] | None,
    usable: Sequence[str],
) -> list[Outcome]:
    """Of each file. One that is kept is named by the file's contents and by all else that decides it."""
    request = fingerprint(VERSION, units, template.rig.faces, template.rig.rest, method)
    keys, outcomes = [], {}
    for file in files:
        try:
            keys.append(f"{fingerprint(request, suffix_of(file), read_whole(file))}.npz")
        except InputError as error:
            keys.append(file.path)
            outcomes[file.path] = Outcome.failure(str(error).removeprefix(f"{file}: "))
    if kept:
        outcomes |= {key: read_record(kept / key, Outcome) for key in set(keys) & set(kept.names())}
    missing = {key: file for key, file in zip(keys, files, strict=True) if key not in outcomes}
    tasks, unsaved = list(missing.items()), []

    def task(number: int) -> tuple[str, Outcome]:
        key, file = tasks[number]
        return key, register_file(file, units, template, method)

    with ExitStack() as stack:
        if tasks and (address or len(tasks) > FEW):
            stack.enter_context(connect(address))
            require_visible(*{file.parent.path: file for file in missing.values()}.values())
        claimed = False
        for key, outcomes[key] in gather_shards("registering scans", task, range(len(tasks))):
            unsaved += [key] * (outcomes[key].quality.doubt != NO_MEMORY)
            if kept and not claimed and any(outcome.status in usable for outcome in outcomes.values()):
                stack.enter_context(claim or nullcontext())
                claimed = True
            while kept and claimed and unsaved:
                write_record(kept / unsaved[-1], outcomes[unsaved.pop()])
    if kept and any(outcome.status in usable for outcome in outcomes.values()):
        for name in set(kept.names()) - set(keys):  # a scan that was withdrawn leaves no copy behind
            if re.fullmatch(r"[0-9a-f]{16}\.npz", name):
                (kept / name).remove()
    return [outcomes[key] for key in keys]


def _keep_correspondence(
    bodies: Bodies, own: Rig | None, rig: Rig | None, method: Method, fit_on: Callable[[Bodies], Bodies]
) -> Registered:
    """Bodies that share a connectivity stay as they are, or all go to the template's through one map."""
    if rig is None or (len(rig.rest) == bodies.vertex_count and np.array_equal(rig.faces, bodies.faces)):
        return Registered(bodies, rig or own or fit_rig(fit_on(bodies)), np.array([], str), [])
    with step("moving the bodies to the template"):
        template = rig_to_template(rig)
        example, found = register_example(fit_on(bodies), template, method)
        surface = Surface.of(example.load()[0], bodies.faces)
        converted = convert_bodies(bodies, surface.vertices, found.vertices, rig.faces)
    return Registered(converted, rig, example.names, [describe(surface, found, template, example.to_input[0])])


def _report(folder: Location, names: Strings, outcomes: list[Outcome]) -> str:
    with claim_folder(folder, KIND):
        write_registration_report(folder, names, outcomes)
    return str(folder / PAGE)


def _require_sphere(rig: Rig, source: object) -> None:
    try:
        find_twins(rig.faces, len(rig.rest))
    except InputError as error:
        raise InputError(f"{source}: {error}; leave out --grid") from None


def _in_input_coordinates(bodies: Bodies) -> Iterator[Batch]:
    start = 0
    for block in bodies.blocks():
        rows = slice(start, start := start + len(block))
        vertices = transform(block.astype(np.float64), bodies.to_input[rows])
        yield Batch(vertices, bodies.names[rows], {"person": bodies.people[rows], "take": bodies.takes[rows]})


if __name__ == "__main__":
    from bodysmith.pipelines.cli import script

    script("register")
