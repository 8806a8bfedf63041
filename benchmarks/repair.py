"""How many rejected proposals `screen --repair` brings inside the limits, how far it moves them, and how fast.

python benchmarks/repair.py RUN SCRATCH [ARM...]

Repairs are counted by screening what was written again. SCRATCH gets a picture for each arm: the ten meshes that
moved furthest, over their repairs.
"""

import sys
import time
from pathlib import Path

import numpy as np

from bodysmith.pipelines import generate, screen
from bodysmith.report.render import pixels_to_png, render, tile


def repair(run: str, scratch: Path, arm: str, pool: Path, count: int, format: str) -> None:
    generate(run, count, out=pool, format=format, arm=arm, unscreened=True, overwrite=True)
    started = time.process_time()
    figures = screen(run, pool, out=scratch / f"verdicts-{format}", repair=True)
    took, rejected, done = time.process_time() - started, figures["n"] - figures["accepted"], figures["repair"]
    if not done["repaired"]:
        print(f"{arm}, {format}: none repaired, of {rejected} rejected")
        return
    again = screen(run, done["out"], out=scratch / "again", surface=True)
    print(
        f"{arm}, {format}: {again['accepted']:,} of {rejected:,} rejected now pass ({again['accepted'] / rejected:.1%})"
        f", {again['surface']['accepted'] / rejected:.1%} the surface's stages too; moved {done['median_mm']:.1f} mm "
        f"(median), at most {done['max_mm']:.1f}; {1000 * took / rejected:.1f} ms each"
    )


def main() -> None:
    run, scratch = sys.argv[1], Path(sys.argv[2])
    for arm in sys.argv[3:] or ["dpca"]:
        repair(run, scratch, arm, scratch / "pool", 5000, "parquet")
        repair(run, scratch, arm, scratch / "meshes.npz", 400, "npz")
        before, after = np.load(scratch / "meshes.npz"), np.load(scratch / "verdicts-npz/_repaired.npz")
        rows = np.argsort(-after["repair_mm"])[:10]
        bodies = [*before["vertices"][after["id"][rows]], *after["vertices"][rows]]
        pictures = [render(body, before["faces"], size=(200, 300)) for body in bodies]
        (scratch / f"repair-{arm}.png").write_bytes(pixels_to_png(tile(pictures, len(rows))))


if __name__ == "__main__":
    main()
