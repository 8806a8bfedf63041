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

SHARDS = 4  # hold a pool of the stated size; any more hold only what was accepted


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

    @property
    def most_shards(self) -> int:
        pools = self.run.settings.pools
        return SHARDS * (pools.overdraw if self.arm.network else pools.proposal_overdraw)

    def write_shard(self, generator: Generator, shard: int) -> None:
        blocks = -(-self.size // (SHARDS * BLOCK))
        drawn = [generator.draw(self.run.seed, shard * blocks + block) for block in range(blocks)]
        ids, codes = (np.concatenate(part) for part in zip(*drawn, strict=True))
        verdicts = self.run.verifier.judge_codes(generator.space, codes)
        table = codes_to_table(ids, codes, generator.space.fingerprint, verdicts_to_columns(verdicts))
        write_tables(self.stage.shard(shard, SUFFIX), [table if shard < SHARDS else table.filter(verdicts.accepted)])

    def read_shard(self, shard: int) -> tuple[Floats, Bools]:
        """Its codes, and which were accepted."""
        with self.stage.shard(shard, SUFFIX).reader() as stream:
            table = pq.ParquetFile(stream).read(["code", "accepted"], use_threads=False)
        codes = table["code"].combine_chunks().flatten().to_numpy().reshape(-1, table["code"].type.list_size)
        return codes, table["accepted"].to_numpy().astype(bool)

    def raw(self) -> Floats:
        return np.concatenate([self.read_shard(shard)[0] for shard in range(SHARDS)])[: self.size]

    def accepted(self, count: int) -> Floats:
        """The first `count` accepted codes, or all there are. Samples are independent, so the draw is uniform."""
        return np.concatenate([codes[accepted] for codes, accepted in self._shards()])[:count]

    def _shards(self) -> Iterator[tuple[Floats, Bools]]:
        return map(self.read_shard, range(self.stage.summary()["shards"]))
