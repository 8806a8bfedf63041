"""The files that raters send back, as one table of votes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bodysmith.arrays import Ints
from bodysmith.errors import InputError
from bodysmith.formats.table import read_table
from bodysmith.rating.key import Key
from bodysmith.store.location import Location

VALID, NOT_VALID, CANNOT_TELL, UNRATED = 1, 0, -1, -2
WORDS = {"valid": VALID, "not valid": NOT_VALID, "invalid": NOT_VALID, "cannot tell": CANNOT_TELL}
TABLES = re.compile(r"[^.~].*\.(csv|tsv|txt|xlsx?|ods|numbers)", re.IGNORECASE)  # a workbook is refused, not skipped
STAMP = re.compile(r"([a-z]+)-(\d{1,9})")


@dataclass(frozen=True)
class Answer:
    rater: str
    item: str
    vote: int
    sitting: str  # random letters that a rater keeps from their first answer on; empty if the row has no stamp
    step: int  # counts the sitting's answers, changed ones too
    where: str  # its file and line


@dataclass(frozen=True)
class Ratings:
    raters: list[str]
    votes: Ints  # (raters, items) in the key's order: VALID, NOT_VALID, CANNOT_TELL or UNRATED
    notes: list[str]


def find_files(places: Sequence[Location]) -> list[Location]:
    """The files themselves, and the tables directly in the folders."""
    files = []
    for place in places:
        found = [place / name for name in place.names() if TABLES.fullmatch(name)] if place.is_folder() else [place]
        if not found:
            raise InputError(f"{place}: holds no CSV file of ratings")
        files += found
    return files


def read_ratings(key: Key, files: Sequence[Location]) -> Ratings:
    """Each rater counts once, however many of their saves are given."""
    given: dict[str, dict[str, list[Answer]]] = defaultdict(lambda: defaultdict(list))
    notes = []
    for file in files:
        answers = list(_read_answers(key, file))
        if not answers:
            notes.append(f"{file.name} holds no ratings")
        for answer in answers:
            given[unicodedata.normalize("NFKC", answer.rater).casefold()][answer.item].append(answer)
    if not given:
        raise InputError(f"{', '.join(map(str, files))}: no body has been rated")
    sheets = [{item: _latest(answers) for item, answers in given[rater].items()} for rater in sorted(given)]
    for pair in combinations(sheets, 2):
        _check_two_people(*pair)
    raters = [next(iter(sheet.values())).rater for sheet in sheets]
    for name, sheet, rater in zip(raters, sheets, sorted(given), strict=True):
        if changed := sum(len({each.vote for each in answers}) > 1 for answers in given[rater].values()):
            notes.append(f"{name!r} changed {changed} of their answers between saves; the later ones count")
        if len(sheet) < len(key.items):
            notes.append(f"{name!r} rated {len(sheet)} of the {len(key.items)} bodies")
    votes = [[sheet[item.id].vote if item.id in sheet else UNRATED for item in key.items] for sheet in sheets]
    return Ratings(raters, np.array(votes), notes)


def _read_answers(key: Key, file: Location) -> Iterator[Answer]:
    known = {item.id for item in key.items}
    for row in read_table(file, ("rater", "item", "rating"), ("study", "stamp")):
        where, cells = f"{file}, line {row.line}", row.cells
        study, item, word = cells.get("study", "").lower(), cells["item"].lower(), cells["rating"].lower()
        if not (item and word):  # not yet rated, or a remark or a total under the table
            if word in WORDS:
                raise InputError(f"{where}: has a rating but no item")
            continue
        if study not in ("", key.study):
            raise InputError(f"{where}: is from another study ({study!r}, and this key is for {key.study!r})")
        if item not in known:
            raise InputError(f"{where}: has the item {item!r}, which is not in this study")
        if (vote := WORDS.get(" ".join(word.replace("_", " ").split()))) is None:
            raise InputError(f"{where}: the rating {cells['rating']!r} must be valid, not valid or cannot tell")
        if not cells["rater"]:
            raise InputError(f"{where}: names no rater")
        stamp = STAMP.fullmatch(cells.get("stamp", "").lower())
        sitting, step = (stamp[1], int(stamp[2])) if stamp else ("", 0)
        yield Answer(" ".join(cells["rater"].split()), item, vote, sitting, step, where)


def _latest(answers: list[Answer]) -> Answer:
    """Of one rater's answers to one item. Only the steps of one sitting say which came later."""
    last = max(answers, key=lambda answer: answer.step)
    for other in answers:
        if other.vote != last.vote and not (other.sitting == last.sitting and other.step < last.step):
            raise InputError(
                f"{other.where} and {last.where}: {last.rater!r} rated item {last.item} in two ways, and neither "
                "is a later save of the other; leave one out, or rename one rater if they are two people"
            )
    return last


def _check_two_people(first: dict[str, Answer], second: dict[str, Answer]) -> None:
    """A spreadsheet may rewrite a name (007 as 7), and then a file and its original would count twice."""
    pairs = [(first[item], second[item]) for item in first if item in second]
    twins = [(a, b) for a, b in pairs if a.sitting and (a.sitting, a.step) == (b.sitting, b.step)]
    if twins and all(a.vote == b.vote for a, b in twins):
        a, b = twins[0]
        raise InputError(
            f"{a.where} and {b.where}: hold the same saved answers under two names, {a.rater!r} and {b.rater!r}; "
            "leave one out"
        )
