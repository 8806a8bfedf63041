"""What the verifier, the metrics and export need to know about a generator's codes."""

from typing import Protocol

from bodysmith.arrays import Floats


class Space(Protocol):
    """Flat codes for bodies of one connectivity."""

    @property
    def dimension(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """Equal for spaces that decode alike. Pools are stamped with it."""

    def encode(self, vertices: Floats) -> Floats:
        """Vertices (n, V, 3), in any position, to codes (n, dimension)."""

    def decode(self, codes: Floats) -> Floats:
        """Codes (n, dimension) to vertices (n, V, 3)."""
