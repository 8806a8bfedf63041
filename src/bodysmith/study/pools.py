"""An arm's pool: raw samples with their verdicts, in Parquet shards."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.parquet as pq

from bodysmith.arrays import Bools, Floats
from bodysmith.formats.pools import SUFFIX, codes_to_table, write_tables
from bodysmith.generators.generator import BLOCK, Generator
from bodysmith.store.stage import Stage
from bodysmith.study.arms import Arm
from bodysmith.study.run import Run
from bodysmith.verifier.table import verdicts_to_columns

SHARDS = 4  # hold a pool of the stated size; if too few pass, as many again are drawn, and so on


@dataclass(frozen=True)
class ArmPool:
    run: Run
    arm: Arm

    @property
    def stage(self) -> Stage:
        return self.run.stage(f"pool-{self.arm.name}")

    @property
    def size(self) -> int:
        """The number of raw samples on which acceptance is counted."""
        return int(getattr(self.run.settings.pools, self.arm.pool))

    def write_shard(self, generator: Generator, shard: int) -> None:
        blocks = -(-self.size // (SHARDS * BLOCK))
        drawn = [generator.draw(self.run.seed, shard * blocks + block) for block in range(blocks)]
        ids, codes = (np.concatenate(part) for part in zip(*drawn, strict=True))
        verdicts = verdicts_to_columns(self.run.verifier.judge_codes(generator.space, codes))
        table = codes_to_table(ids, codes, generator.space.fingerprint, verdicts)
        write_tables(self.stage.shard(shard, SUFFIX), [table])

    def read_shard(self, shard: int) -> tuple[Floats, Bools]:
        """Its codes, and which were accepted."""
        with self.stage.shard(shard, SUFFIX).reader() as stream:
            table = pq.ParquetFile(stream).read(["code", "accepted"], use_threads=False)
        codes = table["code"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
        return codes, table["accepted"].to_numpy()

    def raw(self) -> Floats:
        return np.concatenate([self.read_shard(shard)[0] for shard in range(SHARDS)])[: self.size]

    def accepted(self, count: int) -> Floats:
        """The first `count` accepted codes, or all there are. Samples are independent, so the draw is uniform."""
        return np.concatenate([codes[accepted] for codes, accepted in self._shards()])[:count]

    def _shards(self) -> Iterator[tuple[Floats, Bools]]:
        return map(self.read_shard, range(self.stage.summary()["shards"]))
