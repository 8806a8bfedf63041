"""What a body is asked to measure, and how people write that down."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from bodysmith.anthropometry.measurements import MEASUREMENTS
from bodysmith.arrays import Floats, Ints
from bodysmith.errors import InputError

Range = tuple[float, float]  # metres, or cubic metres; an open end is 0 or infinity

# Each unit's spellings, and its size.
LENGTHS = {r"cms?|centimet(?:er|re)s?": 0.01, r"mm|millimet(?:er|re)s?": 0.001, r"m|met(?:er|re)s?": 1.0}
LENGTHS |= {r'inch(?:es)?|ins?|"': 0.0254}
VOLUMES = {r"l|lit(?:er|re)s?": 0.001}
UNIT = "|".join([*LENGTHS, *VOLUMES])
ALIASES = {
    "stature": "height", "bust": "chest", "under_bust": "underbust", "hip": "hips", "inside_leg": "inseam",
    "shoulder": "shoulder_width", "shoulders": "shoulder_width", "upperarm": "upper_arm",
}  # fmt: skip
AMOUNT = re.compile(
    rf"(?:(?P<feet>\d) ?(?:'|ft) ?)?(?P<number>(?:0|[1-9]\d*)(?:[.,]\d+)?)?"
    rf"(?: (?P<over>\d\d?)/(?P<under>2|4|8|16))? ?(?P<unit>{UNIT})?\.?"
)
SIGNS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212~", "-")
    | dict.fromkeys("\u201c\u201d\u2033", '"')
    | dict.fromkeys("\u2019\u2032", "'")
    | {"\u2264": "<", "\u2265": ">", "\u00bc": " 1/4", "\u00bd": " 1/2", "\u00be": " 3/4"}
)


@dataclass(frozen=True)
class Size:
    name: str  # empty, unless it is a chart's row
    count: int
    source: str  # where it was asked for, for messages
    ranges: dict[str, Range] = field(default_factory=dict)  # by measurement

    @property
    def columns(self) -> Ints:
        """Which of MEASUREMENTS are asked for, (k,), in the order of that list."""
        return np.array(sorted(map(MEASUREMENTS.index, self.ranges)), np.int64)

    @property
    def bounds(self) -> Floats:
        """Their lows and highs, (2, k)."""
        return np.array([self.ranges[MEASUREMENTS[column]] for column in self.columns]).reshape(-1, 2).T

    def narrowed(self, ranges: Iterable[tuple[str, Range]]) -> "Size":
        both = dict(self.ranges)
        for name, (low, high) in ranges:
            earlier = both.get(name, (low, high))
            both[name] = max(low, earlier[0]), min(high, earlier[1])
            if both[name][0] > both[name][1]:
                raise InputError(f"{self.source}: no body has both {word(name, earlier)} and {word(name, (low, high))}")
        return replace(self, ranges=both)


def parse_conditions(conditions: Iterable[str]) -> list[tuple[str, Range]]:
    """From texts such as `waist=80..84`, `height>=5'9"` or `chest=38in, hips=40in`."""
    found = []
    for condition in (part for each in conditions for part in re.split(r"[,;]\s*(?=[a-zA-Z])", each)):
        try:
            title, *others = re.split(r"=+|:|(?=[<>])", plain(condition), maxsplit=1)
            if not (title and (rest := "".join(others))):
                raise ValueError("write a measurement and a range, as in waist=80..84")
            if (pair := re.fullmatch(r" ?(\d+),(\d\d+)\D*", rest)) and 1 < int(pair[2]) / max(1, int(pair[1])) < 2:
                raise ValueError(f"write {pair[1]}..{pair[2]} for a range, or {pair[1]}.{pair[2]} for one value")
            found.append((name := find_measurement(title), parse_range(name, rest)))
        except ValueError as error:
            raise InputError(f"--where {condition!r}: {error}") from None
    return found


def find_measurement(title: str) -> str:
    """Its name in MEASUREMENTS. This and the functions below raise ValueError with the cause alone."""
    name = re.sub(r"_(girth|circumference)$", "", re.sub(r"[\W_]+", "_", plain(title)).strip("_"))
    if ALIASES.get(name, name) not in MEASUREMENTS:
        raise ValueError(f"there is no measurement {title.strip()!r}; choose from {', '.join(MEASUREMENTS)}")
    return ALIASES.get(name, name)


def parse_range(name: str, text: str, unit: str = "") -> Range:
    """`80..84`, `80-84`, `80 to 84`, `80`, `80..`, `80+`, `..84` or `<84`. A unit on one end serves both."""
    text = re.sub(r"^<=? ?|^up to ", "..", re.sub(r"^>=? ?(.*)|^(.*?) ?\+$", r"\1\2..", plain(text)))
    ends = re.split(r" ?\.\.\.? ?| to |(?<=[^ ]) ?- ?(?=\d)", text)
    amounts = [AMOUNT.fullmatch(end) for end in ends if end]
    if len(ends) > 2 or not amounts or not all(each and (each["number"] or each["feet"]) for each in amounts):
        raise ValueError("is no number, and no range such as 80..84")
    given = [each for each in amounts if each]
    unit = next((each["unit"] for each in given if each["unit"]), unit)
    values = [_amount(name, each, each["unit"] or unit) for each in given]
    low, high = values[0] if ends[0] else 0.0, values[-1] if ends[-1] else math.inf
    if low > high:
        raise ValueError("runs backwards; put the smaller number first")
    return low, high


def unit_size(name: str, unit: str) -> float:
    """In metres or cubic metres. With no unit, that of `measure`: centimetres, or litres."""
    units = VOLUMES if name == "volume" else LENGTHS
    for spellings, size in units.items():
        if not unit or re.fullmatch(spellings, unit):
            return size
    raise ValueError(f"{name} is in {'litres' if name == 'volume' else 'cm, mm, m or in'}, not {unit!r}")


def word(name: str, values: Iterable[float]) -> str:
    """As in `waist 80 to 84 cm`."""
    low, high = (f"{round(value / unit_size(name, ''), 2):g}" for value in values)
    amount = low if low == high else f"at least {low}" if high == "inf" else f"at most {high}" if low == "0" else ""
    return f"{name} {amount or f'{low} to {high}'} {'litres' if name == 'volume' else 'cm'}"


def plain(text: str) -> str:
    """In lower case, with a typesetter's dashes, quotes and spaces as they are typed."""
    return " ".join(unicodedata.normalize("NFKC", text.translate(SIGNS)).lower().replace("''", '"').split())


def _amount(name: str, found: re.Match[str], unit: str) -> float:
    number = found["number"] or "0"
    if found["feet"] and found["unit"] and unit_size(name, unit) != unit_size(name, "in"):
        raise ValueError("mixes feet with a metric unit")
    size = unit_size(name, "in" if found["feet"] else unit)
    if size == unit_size("height", "mm") and name != "volume" and re.fullmatch(r"\d[.,]\d{3}", number):
        raise ValueError(f"{number} mm can be read in two ways; leave out the separator")
    fraction = int(found["over"] or 0) / int(found["under"] or 1)
    return (12 * int(found["feet"] or 0) + float(number.replace(",", ".")) + fraction) * size
