"""How near made-to-measure bodies come, how fast, and whether every supported request can be made.

python benchmarks/tailoring.py RUN SCRATCH [accuracy] [speed] [people] [ends]

`ends` leaves a picture of bodies at both ends of each measurement's range in SCRATCH.
"""

import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from bodysmith.anthropometry.measurements import MEASUREMENTS, measurements_to_columns
from bodysmith.errors import InputError
from bodysmith.pipelines import generate, measure
from bodysmith.report.render import pixels_to_png, render, tile
from bodysmith.study.limits import read_limits
from bodysmith.study.request import Request, Workshop, choose_poseable
from bodysmith.study.run import Run, load_run
from bodysmith.tailoring.sizes import Size

MAIN = ("height", "chest", "waist", "hips")


def typical(run: Run) -> dict[str, float]:
    seen = measurements_to_columns(read_limits(run).measurements)
    return {name: round(float(np.median(seen[name]))) for name in MAIN}


def accuracy(run: Run, scratch: Path) -> None:
    """Single values, which are harder than ranges. The given pose is that of the training body furthest from A."""
    bodies = run.bodies.spread(200).load()
    furthest = bodies[np.abs(run.space.encode(bodies) - run.space.encode(run.rig.rest[None])).sum(1).argmax()]
    np.savez(scratch / "pose.npz", vertices=furthest[None], faces=run.rig.faces, names=["pose"])
    targets = typical(run)
    where = [f"{name}={value}" for name, value in targets.items()]
    for pose in ("A", "T", scratch / "pose.npz"):
        print(generate(run.folder.path, 200, out=scratch / "made", where=where, pose=pose, overwrite=True))
        shutil.copytree(scratch / "made", scratch / "bare", ignore=shutil.ignore_patterns("_*"), dirs_exist_ok=True)
        ways = {"--rig": ("made", run.folder.path), "no --rig": ("made", None)}
        for way, (folder, rig) in (
            ways | {"a new tape on the bare meshes": ("bare", None)} if pose == "A" else ways
        ).items():
            found = measure(scratch / folder, rig=rig)
            misses = 10 * np.abs([found[name] - targets[name] for name in MAIN])
            print(
                f"  pose {Path(pose).stem}, {way}: {np.mean(misses.max(0) <= 5):.1%} "
                f"within 5 mm; median miss {np.median(misses, axis=1).round(1)}, worst {misses.max():.1f} mm"
            )


def speed(run: Run, scratch: Path, count: int = 1000) -> None:
    """The whole command, start-up and PLY files included."""
    for label, width in (("ranges of 4 cm", 2), ("single values", 0)):
        where = [f"--where={name}={value - width}..{value + width}" for name, value in typical(run).items()]
        command = [Path(sys.executable).with_name("bodysmith"), "generate", run.folder.path, "-n", str(count), *where]
        before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        subprocess.run([*command, "--out", scratch / "made", "--overwrite"], check=True)
        used, took = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, time.perf_counter() - started
        print(f"  {label}: {count / used:.0f} bodies a second of processor time, {count / took:.0f} of wall time")


def attempt(workshop: Workshop, ranges: dict[str, float], count: int) -> tuple[np.ndarray, np.ndarray, int] | None:
    """The codes and vertices of bodies with exactly these measurements, and the number of samples that it took."""
    size = Size("", count, ", ".join(ranges), {name: (value, value) for name, value in ranges.items()})
    try:
        workshop.tailor.support.check(size)
        groups = list(workshop.source(size).first(count))
    except InputError as error:
        print(f"  {error}")
        return None
    codes, vertices = (np.concatenate([getattr(each, part) for each in groups]) for part in ("codes", "vertices"))
    return codes, vertices, int(groups[-1].ids[-1]) + 1


def open_workshop(run: Run) -> Workshop:
    return Workshop(Request(run, choose_poseable(run, None), 0, 1, False, screened=True, surface=True, pose="A"))


def people(run: Run, scratch: Path, count: int = 5) -> None:
    """Asks for the measurements of training bodies, each taken in the pose in which it was scanned."""
    workshop = open_workshop(run)
    seen = workshop.tape.measure(run.bodies.spread(70).load())
    for names in (MAIN, MEASUREMENTS):
        made = [attempt(workshop, {name: row[MEASUREMENTS.index(name)] for name in names}, count) for row in seen]
        codes, _, drawn = zip(*filter(None, made), strict=True)
        space, kept = workshop.generator.space, np.concatenate(codes)
        closest = space.decode(kept[np.argsort(space.person_distance(kept))[:25]])
        nearest = 1000 * space.person_distance(space.encode(closest)).min()  # of the meshes, unposed afresh
        print(
            f"{len(names)} measurements of {len(seen)} training bodies: {len(codes)} made; kept "
            f"{count * len(codes) / sum(drawn):.0%}, at worst {count / max(drawn):.0%}; nearest person {nearest:.1f} mm"
        )


def ends(run: Run, scratch: Path, count: int = 10) -> None:
    workshop, pictures, kept = open_workshop(run), [], []
    spans = workshop.tailor.support.spans()
    print("supported:", {name: ends.tolist() for name, ends in measurements_to_columns(spans).items()})
    for end in spans:
        for place, (name, value) in enumerate(zip(MEASUREMENTS, end, strict=True)):
            if made := attempt(workshop, {name: value}, count):
                kept.append(count / made[2])
                pictures.append(render(made[1][place % count], run.rig.faces, turn=30, size=(230, 360)))
    print(f"ends: {len(kept)} of {spans.size} made; kept {np.mean(kept):.0%}, at worst {min(kept):.0%}")
    (scratch / "ends.png").write_bytes(pixels_to_png(tile(pictures, len(MEASUREMENTS) // 2)))


if __name__ == "__main__":
    parts = {each.__name__: each for each in (accuracy, speed, people, ends)}
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    for part in sys.argv[3:] or parts:
        parts[part](load_run(sys.argv[1]), Path(sys.argv[2]))
