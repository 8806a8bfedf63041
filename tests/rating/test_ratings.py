"""Every rating here is made up by the test. No person rated anything."""

import json

import pytest

from bodysmith.errors import InputError
from bodysmith.pipelines import rate_score
from bodysmith.pipelines.cli import main
from bodysmith.rating.key import Item, Key, write_key
from bodysmith.store.location import Location

ITEMS = ["bbb", "ccc", "ddd", "fff"]  # two accepted, two rejected
V, N, C = "valid", "not valid", "cannot tell"


@pytest.fixture
def study(tmp_path):
    items = [Item(name, "dpca", number < 2, number) for number, name in enumerate(ITEMS)]
    write_key(Location.of(tmp_path), Key("sss", 0, True, {"dpca": 0}, [], items))
    return tmp_path


def saved(rater, ratings, sitting="k", steps=(1, 2, 3, 4)):
    """As the page saves it."""
    rows = [f'sss,"{rater}",{i},{r},{sitting}-{step}' for i, r, step in zip(ITEMS, ratings, steps, strict=False)]
    return "\r\n".join(["study,rater,item,rating,stamp", *rows, ""])


def score(study, *contents):
    files = [study / f"{number}.csv" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content.encode("utf-8-sig") if isinstance(content, str) else content)
    return rate_score(study, *files)


ZOE, OTHER = saved("Zoë", [V, C, N, V]), saved("test", [V, V, N, N], "m")


@pytest.mark.parametrize(
    "again",
    [
        ZOE.encode("cp1252"),
        ZOE.replace(",", "\t").encode("utf-16"),
        ZOE.replace(",", ";").replace("\r\n", ";remark\n;;;;;\n\n"),
        ZOE.upper().replace("ZOË", "Zoë"),
        "sep=;\n" + ZOE.replace(",", ";") + ";;;4;\n",
        'Rating,notes,ITEM,Rater\nValid,"a, b",fff,Zoë\nnot_valid,,ddd,zoë\ncannot tell,,ccc,Zoë\nvalid,,bbb,Zoë',
    ],
    ids=range(6),
)
def test_a_spreadsheets_copy_scores_as_the_original_and_counts_once_beside_it(study, again):
    expected = score(study, ZOE, OTHER)
    assert expected["raters"]["Zoë"] == {"valid": 2, "not_valid": 1, "cannot_tell": 1}
    assert score(study, OTHER, again) == score(study, ZOE, again, OTHER, OTHER) == score(study, ZOE + OTHER) == expected


def test_a_later_save_wins_in_either_order(study):
    early, late = saved("test", [N, V]), saved("Test", [V, V, N], steps=(4, 2, 3))
    for files in ((early, late), (late, early)):
        scores = score(study, *files)
        assert list(scores["raters"].values()) == [{"valid": 2, "not_valid": 1, "cannot_tell": 0}]
        assert "changed 1 of their answers" in scores["notes"][0] and "rated 3 of the 4" in scores["notes"][1]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (saved("007", [N, V, N, N], "m", (5, 6, 7, 8)), "line 2 and .*line 2: '007' rated item bbb in two ways"),
        (saved("007", [N, V, N, N]), "'007' rated item bbb in two ways"),
        (saved("7", [V, V, N, N]), "the same saved answers under two names, '007' and '7'"),
        (OTHER.replace("sss", "ttt"), "line 2: is from another study"),
        (OTHER.replace("ddd", "zzz"), "line 4: has the item 'zzz', which is not in this study"),
        (OTHER.replace("ddd", ""), "line 4: has a rating but no item"),
        (OTHER.replace("not valid", "maybe"), "line 4: the rating 'maybe' must be"),
        (OTHER.replace("test", ""), "line 2: names no rater"),
        (OTHER.replace("rating", "answer"), "no column called 'rating'"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
    ids=range(10),
)
def test_what_cannot_be_scored_is_named_and_earlier_scores_stay(study, second, cause):
    first = saved("007", [V, V, N, N])
    earlier = score(study, first)
    with pytest.raises(InputError, match=cause) as caught:
        score(study, first, second)
    assert "1.csv" in str(caught.value) and "\n" not in str(caught.value)
    assert json.loads((study / "scores" / "scores.json").read_text()) == earlier


def test_a_file_without_ratings_is_noted_and_alone_refused(study):
    assert score(study, ZOE, saved("test", []))["notes"][0] == "1.csv holds no ratings"
    with pytest.raises(InputError, match="no body has been rated"):
        score(study, saved("test", ["", ""]))


def test_scoring_replaces_no_input(study):
    score(study, ZOE)
    (study / "scores" / "items.csv").write_text(OTHER)
    with pytest.raises(InputError, match="would be replaced"):
        rate_score(study, study / "scores" / "items.csv")
    with pytest.raises(InputError, match="holds other files"):
        rate_score(study, study / "0.csv", out=study)
    assert "test" in (study / "scores" / "items.csv").read_text()


def test_the_command_takes_a_folder_and_prints_the_tables(study, capsys):
    score(study, ZOE, saved("'=1+1", [V, V, N, N], "m"))
    (study / "._0.csv").write_bytes(b"\0")
    with pytest.raises(SystemExit, match="0"):
        main(["rate", "score", str(study), str(study), "--out", str(study / "again")])
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("100.0 (3/3)", "25.0 (1/4)", "+75.0", "alpha", "synthetic"))
    assert list(json.loads((study / "again" / "scores.json").read_text())["raters"]) == ["=1+1", "Zoë"]
    with pytest.raises(SystemExit, match=r"is not a folder with the key\.json"):
        main(["rate", "score", str(study / "0.csv"), str(study / "1.csv")])
