"""Verdicts as table columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bodysmith.arrays import Ints, Strings
from bodysmith.store.location import Location
from bodysmith.verifier.verdicts import Verdicts


def verdicts_to_columns(verdicts: Verdicts) -> dict[str, Any]:
    """`accepted`, `stage` (null where accepted), and the worst `feature` with its `z`."""
    stage = pa.array(verdicts.stage, mask=verdicts.accepted)
    return {
        "accepted": verdicts.accepted,
        "stage": pa.DictionaryArray.from_arrays(stage, list(verdicts.stages)),
        "feature": pa.DictionaryArray.from_arrays(verdicts.feature, list(verdicts.features)),
        "z": verdicts.z,
    }


def verdicts_to_words(verdicts: Verdicts) -> Strings:
    return np.array([*(f"rejected: {stage}" for stage in verdicts.stages), "accepted"])[verdicts.stage]


def count_verdicts(files: Iterable[Location], stages: Iterable[str]) -> Ints:
    """`Verdicts.counts` over Parquet files of those columns."""
    counts = dict.fromkeys((None, *stages), 0)
    for file in files:
        with file.reader() as stream:
            for entry in pq.ParquetFile(stream).read(["stage"])["stage"].value_counts().to_pylist():
                counts[entry["values"]] += entry["counts"]
    return np.array(list(counts.values()))
