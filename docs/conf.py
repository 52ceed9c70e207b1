"""The manual as a site. `make docs` builds it into build/docs.

The Markdown pages are written for a code host. Hooks here point their links at the site's pages,
and fill the pages of reference/ with every public name.
"""

import inspect
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import infolevels as il

if TYPE_CHECKING:  # The tests import this file, and do not need Sphinx.
    from sphinx.application import Sphinx

project = "infolevels"
author = "The infolevels developers"
copyright = "2026, the infolevels developers"
release = il.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
default_role = "literal"
smartquotes_action = "D"  # Dashes only: a value such as "nats" must keep its straight quotes.

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autosummary_generate = False
napoleon_attr_annotations = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
napoleon_preprocess_types = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"infolevels {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_copy_source = False

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
# Files outside docs/, and the pages that include them.
INCLUDED_BY = {
    ROOT / "README.md": DOCS / "index.md",
    ROOT / "CHANGELOG.md": DOCS / "changelog.md",
    ROOT / "CONTRIBUTING.md": DOCS / "contributing.md",
}
# A name goes on the page of the first of these packages that it is defined in.
REFERENCE_PAGES = {
    "infolevels.datasets": "reference/datasets",
    "infolevels.neural": "reference/neural",
    "infolevels.io": "reference/reading",
    "infolevels.hierarchies": "reference/hierarchies",
    "infolevels.data.trees": "reference/hierarchies",
    "infolevels.analyses": "reference/tables",
    "infolevels.data": "reference/tables",
    "infolevels": "reference/common",
}


def public_objects(module: Any = il) -> dict[str, Any]:
    """The functions and classes in `__all__`, and in that of each module there, by full name."""
    found = {}
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            found |= public_objects(value)
        elif callable(value):
            found[f"{module.__name__}.{name}"] = value
    return found


def reference_entries(page: str) -> str:
    """A table of the page's names, and then each one's docstring: functions before classes."""
    objects = {name: value for name, value in public_objects().items() if _page_of(value) == page}
    names = sorted(objects, key=lambda name: (inspect.isclass(objects[name]), name))
    lines = ["", ".. autosummary::", "   :nosignatures:", "", *(f"   ~{name}" for name in names)]
    for name in names:
        if not inspect.isclass(objects[name]):
            lines += ["", f".. autofunction:: {name}"]
            continue
        lines += ["", f".. autoclass:: {name}", "   :members:"]
        if issubclass(objects[name], il.Result):
            lines.append("   :inherited-members:")
    return "\n".join([*lines, ""])


def _page_of(value: Any) -> str:
    return next(page for name, page in REFERENCE_PAGES.items() if value.__module__.startswith(name))


def with_site_links(text: str, folder: Path) -> str:
    """Markdown from a file in `folder`, with its links made relative to docs/."""

    def relinked(link: re.Match[str]) -> str:
        target = (folder / link[0]).resolve()
        if not target.exists():
            return link[0]
        return Path(os.path.relpath(INCLUDED_BY.get(target, target), DOCS)).as_posix()

    return re.sub(r"(?<=\]\()[^)#:\s]+(?=[)#])", relinked, text)


def _with_tight_examples(text: str) -> str:
    """Move the blank line that ends a doctest out of its block."""
    return text.replace("\n\n```\n\n", "\n```\n\n\n")


def _on_page(app: "Sphinx", page: str, source: list[str]) -> None:
    if page in REFERENCE_PAGES.values():
        app.env.note_dependency(f"{il.__file__}i")  # The stub that lists the public names.
        source[0] += reference_entries(page)
    else:
        source[0] = _with_tight_examples(with_site_links(source[0], DOCS))


def _on_include(app: "Sphinx", path: Path, page: str, source: list[str]) -> None:
    source[0] = _with_tight_examples(with_site_links(source[0], (DOCS / path).parent))


def _on_signature(
    app: "Sphinx", kind: str, name: str, value: Any, *rest: object
) -> tuple[str, None] | None:
    """Show no constructor for the classes that users are given rather than call."""
    if inspect.isclass(value) and issubclass(
        value, il.Result | il.Hierarchy | il.Estimate | il.Genotypes
    ):
        return "", None
    return None


def setup(app: "Sphinx") -> None:
    app.connect("source-read", _on_page)
    app.connect("include-read", _on_include)
    app.connect("autodoc-process-signature", _on_signature)
