from math import inf
from pathlib import Path

import pytest

from bodysmith.errors import InputError
from bodysmith.store.location import Location
from bodysmith.tailoring.charts import read_chart
from bodysmith.tailoring.sizes import Size, parse_conditions

INCH = 0.0254


@pytest.mark.parametrize(
    ("text", "name", "low", "high"),
    [
        ("waist=80..84", "waist", 0.8, 0.84),
        ("Waist = 80,5 \u2013 84 CM", "waist", 0.805, 0.84),
        ("hip=950 to 1000mm", "hips", 0.95, 1),
        ("height=1.7m..175cm", "height", 1.7, 1.75),
        ("upper arm=30", "upper_arm", 0.3, 0.3),
        ("bust=37\u00bd-38 1/4 in", "chest", 37.5 * INCH, 38.25 * INCH),
        ("height=5'7\"..6ft", "height", 67 * INCH, 72 * INCH),
        ("height=180..", "height", 1.8, inf),
        ("height=180+", "height", 1.8, inf),
        ("height>=180", "height", 1.8, inf),
        ("height\u2264160", "height", 0, 1.6),
        ("volume=..70", "volume", 0, 0.07),
    ],
)
def test_a_range_is_read_as_people_write_it(text, name, low, high):
    assert parse_conditions([text]) == [(name, pytest.approx((low, high)))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("waist", "as in waist=80..84"),
        ("wiast=80", "no measurement 'wiast'"),
        ("waist=84..80", "backwards"),
        ("waist=80,84", "80..84 for a range"),
        ("waist=-80", "no number"),
        ("waist=nan", "no number"),
        ("waist=..", "no number"),
        ("waist=80..82..84", "no number"),
        ("waist=80l", "not 'l'"),
        ("height=1,700mm", "two ways"),
    ],
)
def test_a_doubtful_range_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_conditions([text])


def test_conditions_on_one_measurement_all_hold():
    size = Size("", 1, "--where").narrowed(parse_conditions(["height>170, waist=80", "height<175"]))
    assert size.ranges == {"height": (1.7, 1.75), "waist": (0.8, 0.8)}
    with pytest.raises(InputError, match="both waist 80 cm and waist at least 90 cm"):
        size.narrowed(parse_conditions(["waist>90"]))


def chart(tmp_path, text, count=None):
    (tmp_path / "chart.csv").write_text(text)
    return read_chart(Location.of(tmp_path / "chart.csv"), count)


@pytest.mark.parametrize(
    "text",
    [
        "size,waist,count\n007,76.2..81.28,12",
        "Our sizes\n\nSize;Waist (cm);Qty;Notes\n007;76,2\u201381,28;12,0;slim\nXL;100;0;\nTotal;100;12;",
        "name,waist_in,hips_in,n\n007,30-32,,12",
        "size,waist in inches,count\n007,30 to 32,12",
        "size,unit,Waist min,Waist max,count\n007,in,30,32,12",
        'size,waist (cm),count\n007,"30-32""",12',
    ],
)
def test_charts_that_mean_the_same_read_the_same(tmp_path, text):
    [size] = chart(tmp_path, text)
    assert (size.name, size.count, size.ranges) == ("007", 12, {"waist": pytest.approx((0.762, 0.8128))})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size,waist,count\nS,Aug-84,1", "line 2: .*date"),
        ("size,waist,count\nS,2026-10-12,1", "date"),
        ("size,waist,count\nS,08-84,1", "date"),
        ("size,waist,count\nS,80,1\ns,90,1", "line 3: .*line 2 too"),
        ("size,waist,count\nS,84-80,1", "backwards"),
        ("size,waist_min,waist_max,count\nS,84,80,1", "no body has both"),
        ("size,waist (cm),unit,count\nS,32,in,1", "column says cm and its row says in"),
        ("size,waist (cm),waist (in),count\nS,80,32,1", "both give waist"),
        ("size,waist (cm/in),count\nS,80,1", "two units"),
        ("size,wiast,hips,count\nS,80,90,1", "'wiast'"),
        ("size,wiast,hips,count\nS,up to 80,90,1", "'wiast'"),
        ("size,low hip,count\nS,100,1", "'low hip'"),
        ("number,size,chest\n8,S,90", "'number'"),
        ("size,waist,count\nS,80,1.000", "whole number"),
        ("size,waist,count\nS,80,-1", "whole number"),
        ("size,waist\nS,80", "no count"),
        ("size,waist,count\n,80,1", "name"),
        ("waist,count\n80,1", "'size'"),
        ("size,waist,count\n", "no sizes"),
    ],
)
def test_a_doubtful_chart_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"chart\.csv.*{cause}"):
        chart(tmp_path, text)


def test_n_is_the_count_of_rows_that_have_none(tmp_path):
    assert [size.count for size in chart(tmp_path, "size,waist,count\nS,80,\nM,90,3", 7)] == [7, 3]
    with pytest.raises(InputError, match="leave out -n"):
        read_chart(Location.of(Path(__file__).parents[2] / "docs/examples/sizes.csv"), 7)
