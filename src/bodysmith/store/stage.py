"""One step's results: numbered shards, then a manifest."""

from dataclasses import dataclass
from typing import Any

from bodysmith.store.location import Location

MANIFEST = "_manifest.json"  # Parquet readers skip names that start with an underscore


@dataclass(frozen=True)
class Stage:
    """A folder that only ever holds results of one fingerprint, so any shard found in it can be kept."""

    folder: Location
    fingerprint: str

    @property
    def done(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    def shard(self, number: int, suffix: str) -> Location:
        return self.folder / f"{number:06d}{suffix}"

    def missing(self, count: int, suffix: str) -> list[int]:
        """Which of the first `count` shards are still to be written."""
        present = set(self.folder.names())
        return [number for number in range(count) if self.shard(number, suffix).name not in present]

    def finish(self, **summary: object) -> None:
        (self.folder / MANIFEST).write_json({"fingerprint": self.fingerprint, **summary})

    def summary(self) -> dict[str, Any]:
        """What `finish` was given."""
        return dict((self.folder / MANIFEST).read_json())
