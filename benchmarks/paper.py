"""The default preset beside the paper's recipe, whose time is extrapolated from a slice.

python benchmarks/paper.py FOLDER

It runs the default's whole study on the sample set into FOLDER, which must be new. The paper's figure leaves out all
but its U-Nets and its verifier, and supposes that they share out over the cores without loss.
"""

import os
import sys
from pathlib import Path

from timing import seconds, watch

from bodysmith.datasets.sample import sample_set
from bodysmith.generators.generator import BLOCK
from bodysmith.settings import resolve
from bodysmith.study.arms import PAPER
from bodysmith.study.estimate import estimate_seconds
from bodysmith.study.run import load_run


def main() -> None:
    folder, paper, cores = Path(sys.argv[1]), resolve("paper"), len(os.sched_getaffinity(0))
    folder.mkdir()
    wall, memory = watch([str(Path(sys.executable).with_name("bodysmith")), "augment", "--out", str(folder)])
    theirs = estimate_seconds(paper, PAPER, sample_set())
    total = sum(theirs.values())
    print(", ".join(f"{name} {each / 3600:.1f}" for name, each in theirs.items()), "core-hours by the paper's recipe")
    print(f"default: {wall:.0f} s on {cores} cores, {memory:.1f} GiB; {total / (wall * cores):,.0f} times as fast")

    generator = load_run(folder).generator("diffusion-dpca")
    ours = 10 * BLOCK / seconds(lambda: [generator.draw(0, block) for block in range(10)])
    rate = paper.pools.neural * sum(arm.network == "diffusion" for arm in PAPER) / theirs["sampling"]
    print(f"diffusion samples a second a core: {ours:,.0f} against {rate:.2f}; {ours / rate:,.0f} times as fast")


if __name__ == "__main__":
    main()
