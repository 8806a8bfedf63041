"""Which rows a model is validated on, and the order in which it meets the rest."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bodysmith.arrays import Ints


def split_rows(count: int, validation: float) -> tuple[Ints, Ints]:
    """Training and validation rows, at random. Everything that splits one set by one share gets the same rows."""
    order, held = np.random.default_rng(0).permutation(count), round(validation * count)
    return np.sort(order[held:]), np.sort(order[:held])


def shuffled_batches(count: int, size: int, seed: int) -> Callable[[int], Ints]:
    """The rows (size,) of each batch by its number. Every epoch is shuffled anew, and a batch may span epochs."""

    @lru_cache(maxsize=2)
    def order(epoch: int) -> Ints:
        return np.random.default_rng([seed, epoch]).permutation(count)

    def batch(number: int) -> Ints:
        first, start = divmod(number * size, count)
        return np.concatenate([order(first + each) for each in range(-(-(start + size) // count))])[start:][:size]

    return batch
