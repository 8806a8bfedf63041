"""The one Jinja environment. A page of any package may extend base.html and import macros.html."""

import base64
import io

import jinja2
from PIL import Image

from bodysmith.arrays import Pixels


def render_page(package: str, template: str, /, **values: object) -> str:
    """Values are escaped, and one that is missing is an error."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name, ".") for name in (package, "bodysmith.report")])
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters |= {"percent": "{:.1%}".format, "thousands": "{:,}".format, "data_uri": data_uri, "webp": _webp}
    return pages.get_template(template).render(**values)


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _webp(pixels: Pixels) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "webp", quality=85, method=1)
    return data_uri(buffer.getvalue(), "image/webp")
