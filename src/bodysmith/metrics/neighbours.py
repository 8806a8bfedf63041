"""The one nearest-neighbour search: FAISS proposes, and float64 decides."""

import numpy as np

from bodysmith.arrays import Floats, Ints

SPARE = 4  # proposals beyond those asked for, since FAISS's float32 distances can misorder near ties
CHUNK = 16_384


def nearest(queries: Floats, points: Floats, count: int = 1) -> tuple[Floats, Ints]:
    """Distances and indices (n, count) of each query's nearest points, nearest first; fewer if there are fewer."""
    import faiss

    centre = points.mean(0, dtype=np.float64)
    index = faiss.IndexFlatL2(points.shape[1])
    if faiss.get_num_gpus():
        index = faiss.index_cpu_to_all_gpus(index)
    index.add((points - centre).astype(np.float32))
    count = min(count, len(points))
    distances, indices = np.empty((len(queries), count)), np.empty((len(queries), count), np.int64)
    for start in range(0, len(queries), CHUNK):
        some = queries[start : start + CHUNK].astype(np.float64)
        proposed = index.search((some - centre).astype(np.float32), min(count + SPARE, len(points)))[1]
        gaps = some[:, None] - points[proposed]
        exact = np.sqrt(np.vecdot(gaps, gaps))
        order = np.argsort(exact, axis=1, kind="stable")[:, :count]
        distances[start : start + CHUNK] = np.take_along_axis(exact, order, 1)
        indices[start : start + CHUNK] = np.take_along_axis(proposed, order, 1)
    return distances, indices
