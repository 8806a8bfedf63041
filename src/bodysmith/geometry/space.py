"""What the verifier, the metrics and export need to know about a generator's codes."""

from typing import Protocol, runtime_checkable

from bodysmith.arrays import Floats


class Space(Protocol):
    """Flat codes for bodies of one connectivity."""

    @property
    def dimension(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """Equal for spaces that decode alike. Pools are stamped with it."""

    def decode(self, codes: Floats) -> Floats:
        """Codes (n, dimension) to vertices (n, V, 3)."""


@runtime_checkable
class Codec(Space, Protocol):
    """A space that has a code for any body. One whose codes are seeds has not."""

    def encode(self, vertices: Floats) -> Floats:
        """Vertices (n, V, 3), in any position, to codes (n, dimension)."""
