"""Fill the HTML templates. Every value is escaped, so users' text stays text."""

from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("alzoo.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["alzoo_version"] = version("alzoo")
    return environment


def render(template_name: str, **context: Any) -> str:
    """Render a file of ``reports/templates``. A name that the template uses and the context lacks is an error.

    Templates extend ``base.html``. Its blocks are ``title`` (also the heading), ``content`` and ``head``, and it shows
    the optional lists ``warnings`` and ``caveats``, in that order, above the content.
    """
    return _environment().get_template(template_name).render(**context)
