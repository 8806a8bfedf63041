"""The key: which arm and verdict stand behind each item of a page. Only the organiser has it."""

from dataclasses import asdict, dataclass

from bodysmith.errors import InputError
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location

KIND = "rating"
KEY = "key.json"
PAGE = "rate.html"
HEX_TO_CONSONANTS = str.maketrans("0123456789abcdef", "bcdfghkmnpqrstxz")


@dataclass(frozen=True)
class Item:
    id: str
    arm: str
    accepted: bool
    sample: int  # its position among the raw samples of its arm's seed


@dataclass(frozen=True)
class Key:
    study: str
    seed: int  # with the run, it decides everything else
    synthetic: bool  # whether the run learned from the sample set
    arm_seeds: dict[str, int]  # of the arms that are shown, in the tables' order
    notes: list[str]
    items: list[Item]


def make_id(*secret: object) -> str:
    """Ten consonants, which no spreadsheet takes for a number, a date or a word."""
    return fingerprint(*secret)[:10].translate(HEX_TO_CONSONANTS)


def write_key(folder: Location, key: Key) -> None:
    (folder / KEY).write_json(asdict(key))


def read_key(folder: Location) -> Key:
    if not (folder / KEY).is_file():
        raise InputError(f"{folder}: is not a folder with the {KEY} that `bodysmith rate make` wrote")
    try:
        stored = (folder / KEY).read_json()
        return Key(**stored | {"items": [Item(**item) for item in stored["items"]]})
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / KEY}: is damaged ({error})") from error
