"""The page that raters open. It is given ids and pictures, and never the key."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image

from bodysmith.arrays import Floats, Ints
from bodysmith.formats.table import FORMULA
from bodysmith.report.render import render
from bodysmith.report.templates import data_uri, render_page

VIEWS = {"front": 0, "three-quarter": 45, "side": 90, "back": 180}  # degrees
WIDTH, HEIGHT = 330, 440  # of one view, in pixels
MARGIN = 1.06


def draw_views(vertices: Floats, faces: Ints) -> bytes:
    """VIEWS of a body (V, 3) side by side, as WebP. Every body fills the frame, whatever its size and place."""
    x, y, z = vertices.T
    breadth = max(np.ptp(x * np.cos(turn) + z * np.sin(turn)) for turn in np.radians([*VIEWS.values()]))
    span = MARGIN * max(np.ptp(y), breadth * HEIGHT / WIDTH, 1e-9)
    views = [render(vertices, faces, turn=turn, size=(WIDTH, HEIGHT), span=span) for turn in VIEWS.values()]
    buffer = io.BytesIO()
    Image.fromarray(np.hstack(views)).convert("L").save(buffer, "webp", quality=65, method=2)
    return buffer.getvalue()


def rating_page(study: str, pictures: Mapping[str, bytes]) -> str:
    """`pictures` by item id. They are padded to one length, since a crumpled body compresses less well."""
    length = max(map(len, pictures.values()))
    padded = {name: data_uri(picture.ljust(length, b"\0"), "image/webp") for name, picture in pictures.items()}
    return render_page(
        "bodysmith.rating", "rate.html", study=study, pictures=padded, views=VIEWS, formula=FORMULA.pattern
    )
