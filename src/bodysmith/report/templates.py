"""The one Jinja environment. A page of any package may extend base.html and import macros.html."""

import base64

import jinja2


def render_page(package: str, template: str, /, **values: object) -> str:
    """Values are escaped, and one that is missing is an error."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name, ".") for name in (package, "bodysmith.report")])
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters |= {"percent": "{:.1%}".format, "thousands": "{:,}".format, "data_uri": data_uri}
    return pages.get_template(template).render(**values)


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
