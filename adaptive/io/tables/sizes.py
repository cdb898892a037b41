"""How much a file may hold, and the errors for one that holds too much."""

from dataclasses import dataclass

from adaptive.data import limits
from adaptive.data.errors import InputError

# Real tables shrink some tenfold. Only a small file may unpack further than this.
_MAX_RATIO = 100
_SMALL_BYTES = 16 * 1024**2


def too_many(place: str, limit: int, what: str) -> InputError:
    return InputError(f"{place}: has more than the limit of {limit:,} {what}. Split the file.")


@dataclass(frozen=True)
class Room:
    """What a file may unpack to. Its size on disk decides, however many layers it has."""

    place: str
    packed_bytes: int

    @property
    def most(self) -> int:
        return min(limits.MAX_FILE_BYTES, max(_SMALL_BYTES, _MAX_RATIO * self.packed_bytes))

    def check(self, size: int) -> None:
        if size > self.most:
            fix = (
                "Split it" if self.most == limits.MAX_FILE_BYTES else "Give it as plain CSV or JSON"
            )
            raise InputError(
                f"{self.place}: unpacks to more than the limit of {self.most:,} bytes for a file "
                f"of its size. {fix}."
            )
