"""Figures: one description becomes pictures that reflow on a page, and a PDF."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from bodysmith.arrays import Floats, Pixels
from bodysmith.report.templates import data_uri

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Paul Tol's "muted" colours, which colour-blind readers can tell apart. Markers part them further.
COLOURS = ("#332288", "#CC6677", "#117733", "#88CCEE", "#882255", "#999933", "#44AA99", "#AA4499", "#DDCC77")
MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
LINES = {"-": "━", "--": "\N{EN DASH} \N{EN DASH}", ":": "· · ·"}
GREY = "#BBBBBB"
DPI = 200
PICTURE, CAPTION, TITLE = (1.2, 1.6), 0.45, 0.25  # inches
LOOK = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # both come with matplotlib; the first embeds four times faster
    "font.size": 10.5,
    "axes.titlesize": 11,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # names may hold dollars
    "pdf.fonttype": 42,
    "pdf.compression": 3,
}


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str = ""  # of MARKERS
    line: str = "-"  # of LINES; none for a scatter
    width: float = 1.2
    filled: bool = False

    @property
    def sign(self) -> str:
        """For a legend made of text."""
        return MARKERS["s"] if self.filled else MARKERS.get(self.marker) or LINES[self.line]


def nth_style(index: int, **changes: Any) -> Style:
    return Style(COLOURS[index % len(COLOURS)], list(MARKERS)[index % len(MARKERS)], **changes)


@dataclass(frozen=True)
class Series:
    label: str  # in the legend
    x: Floats
    y: Floats
    style: Style


@dataclass(frozen=True)
class Panel:
    series: Sequence[Series]
    axes: dict[str, Any]  # for matplotlib's `Axes.set`; the title is also the picture's alternative text


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    caption: str

    @cached_property
    def uri(self) -> str:
        buffer = io.BytesIO()
        Image.fromarray(self.pixels).save(buffer, "webp", quality=85, method=0)
        return data_uri(buffer.getvalue(), "image/webp")


Groups = dict[str, list[list[Picture]]]  # rows of pictures, by title


@dataclass(frozen=True)
class Plate:
    groups: Groups
    pdf: bytes
    legend: dict[str, Style] = field(default_factory=dict)


def chart_plate(
    panels: Sequence[Panel], columns: int, size: tuple[float, float], margins: tuple[float, float], stamp: str
) -> Plate | None:
    """Each panel takes `size`, of which `margins` lie left of its axes and under them; all in inches.

    The layout is fixed, which is several times faster than a measured one and lets the page cut the panels apart.
    """
    if not panels:
        return None

    legend = {each.label: each.style for panel in panels for each in panel.series}
    columns, (wide, tall), (left, under) = min(columns, len(panels)), size, margins
    corners = [(index % columns * wide, index // columns * tall) for index in range(len(panels))]
    across = max(1, int(columns * wide / (0.75 + 0.07 * max(map(len, legend), default=0))))
    width, depth = columns * wide, corners[-1][1] + tall
    height = depth + 0.22 * -(-len(legend) // across) + 0.3
    with _new_figure(width, height, stamp) as figure:
        handles: dict[str, Any] = {}
        for panel, (x, y) in zip(panels, corners, strict=True):
            bottom, sides = height - y - tall + under, ((wide - left - 0.15) / width, (tall - under - 0.28) / height)
            handles |= _draw_panel(figure.add_axes(((x + left) / width, bottom / height, *sides)), panel)
        raw = io.BytesIO()
        figure.savefig(raw, format="raw")
        whole = Image.frombytes("RGBA", figure.canvas.get_width_height(), raw.getvalue()).convert("RGB")
        cuts = [np.asarray(whole.crop((DPI * x, DPI * y, DPI * (x + wide), DPI * (y + tall)))) for x, y in corners]
        anchor = (0.5, 1 - depth / height)
        keys = [handles[label] for label in legend]
        figure.legend(keys, list(legend), loc="upper center", bbox_to_anchor=anchor, ncols=across, frameon=False)
        pictures = [Picture(cut, panel.axes["title"]) for cut, panel in zip(cuts, panels, strict=True)]
        return Plate({"": [pictures]}, _pdf(figure), legend)


def gallery_plate(groups: Groups, stamp: str) -> Plate | None:
    """Of pictures whose sides are as 3 to 4. Many groups stand two abreast."""
    groups = {title: rows for title, rows in groups.items() if any(rows)}
    if not groups:
        return None
    from matplotlib.image import BboxImage
    from matplotlib.transforms import Bbox, TransformedBbox

    abreast, (wide, tall) = 1 + (len(groups) > 2), PICTURE
    breadth = max(3, *(len(row) for rows in groups.values() for row in rows)) * wide + 0.2
    depth = TITLE + max(map(len, groups.values())) * (tall + CAPTION)
    height = -(-len(groups) // abreast) * depth + 0.2
    with _new_figure(abreast * breadth, height, stamp) as figure:
        inches = figure.dpi_scale_trans
        for place, (title, rows) in enumerate(groups.items()):
            left, top = 0.1 + place % abreast * breadth, height - place // abreast * depth
            figure.text(left, top - 0.18, title, size=11, transform=inches)
            for down, across, picture in ((i, j, each) for i, row in enumerate(rows) for j, each in enumerate(row)):
                x, y = left + across * wide, top - TITLE - tall - down * (tall + CAPTION)
                box = TransformedBbox(Bbox.from_bounds(x, y, wide, tall), inches)
                figure.add_artist(BboxImage(box, interpolation="none", data=picture.pixels))
                caption = "\n".join(textwrap.fill(line, 28, max_lines=2) for line in picture.caption.splitlines())
                figure.text(x + wide / 2, y, caption, size=7, ha="center", va="top", transform=inches)
        return Plate(groups, _pdf(figure))


@contextmanager
def _new_figure(width: float, height: float, stamp: str) -> Iterator["Figure"]:
    """With `stamp` in its lower corner, and none of the user's own matplotlib settings."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", LOOK]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
        figure = Figure((width, height), DPI)
        figure.text(0.05 / width, 0.05 / height, stamp, size=7, color="#666666")
        yield figure


def _draw_panel(axes: "Axes", panel: Panel) -> dict[str, Any]:
    """Gives the legend's handles by label."""
    handles: dict[str, Any] = {}
    for place, each in enumerate(panel.series):
        style, spacing = each.style, max(1, len(each.x) // 4)
        if style.filled:
            (handles[each.label],) = axes.fill(each.x, each.y, color=style.colour, linewidth=0)
            continue
        (handles[each.label],) = axes.plot(
            each.x,
            each.y,
            color=style.colour,
            linestyle=style.line,
            linewidth=style.width,
            zorder=2 + style.width / 10,
            marker=style.marker,
            markersize=4,
            markeredgewidth=0,
            markevery=(place * spacing // len(panel.series), spacing) if style.line else None,
        )
    axes.locator_params(nbins=4)
    axes.set(**panel.axes)
    axes.minorticks_off()
    if axes.get_yscale() == "log":
        axes.yaxis.set_major_formatter("{x:g}")
    return handles


def _pdf(figure: "Figure") -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()
