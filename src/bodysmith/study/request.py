"""What `generate` is asked for, in a form that workers can be sent."""

from dataclasses import dataclass

from bodysmith.generators.generator import BLOCK
from bodysmith.geometry.bodies import Bodies
from bodysmith.store.fingerprint import fingerprint
from bodysmith.study.drawing import Source
from bodysmith.study.run import Run

SHARDS = 32  # that a pool is cut into, within the limits below
FEWEST_BLOCKS, MOST_BLOCKS = 10, 2_000  # in a shard


@dataclass(frozen=True)
class Request:
    run: Run
    arm: str
    seed: int
    count: int
    counts_candidates: bool  # whether `count` is of raw samples, or of those that are kept
    screened: bool
    skeletons: Bodies | None = None

    @property
    def fingerprint(self) -> str:
        models = self.run.stages[f"model-{self.arm}"], self.run.stages["verifier"]
        return fingerprint(
            models, self.seed, self.count, self.shard_size, self.counts_candidates, self.screened, self.skeletons
        )

    @property
    def candidates(self) -> int:
        """How many raw samples it takes, or is expected to."""
        if self.counts_candidates:
            return self.count
        return round(self.count / max(0.001, self.run.metrics["arms"][self.arm]["acceptance"]))

    @property
    def shard_size(self) -> int:
        """Raw samples behind each file of a pool, whatever the number of workers."""
        return BLOCK * min(max(self.candidates // (SHARDS * BLOCK), FEWEST_BLOCKS), MOST_BLOCKS)

    def source(self, device: str = "cpu") -> Source:
        if self.skeletons is None:
            generator = self.run.generator(self.arm, device)
        else:
            from bodysmith.study.jade_drawing import skeleton_generator

            generator = skeleton_generator(self.run, self.skeletons, device)
        return Source(self.run, generator, self.seed, self.screened)
