"""Hooks for MkDocs, which add to the manual what lies outside docs/.

Those are the README, the notebooks, which are run for their outputs, and the source files that a
page links to. Links are written for the repository, and are redirected here to the site's pages.
"""

import os
import posixpath
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbclient
import nbformat
from mkdocs.structure.files import File, InclusionLevel
from nbconvert import MarkdownExporter

ROOT = Path(__file__).parents[2]
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
SOURCE_LANGUAGES = {".py": "python", ".v": "coq"}

# Standard error is left out, since it holds the progress line.
NOTEBOOK_TEMPLATE = """
{% extends "markdown/index.md.j2" %}
{% block stream %}{{ super() if output.name == "stdout" }}{% endblock %}
{% block outputs %}
<div class="output" markdown>
{{ super() }}
</div>
{% endblock %}
"""


def address_of(path):
    """Return where in the site a file of the repository goes."""
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return Path(path).with_suffix(".md").as_posix()


def resolved(link, path):
    """Return the file that a link in the file `path` leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))


def redirected(text, path):
    """Make the links of the file `path` lead to the site's pages, if their files exist."""
    folder = posixpath.dirname(address_of(path)) or "."

    def redirect(link):
        target = resolved(link[0], path)
        if not (ROOT / target).exists():
            return link[0]  # a notebook's picture, or a fault that MkDocs reports
        return posixpath.relpath(address_of(target), folder)

    return LINK.sub(redirect, text)


def run_notebook(path):
    """Run a notebook, and return it as Markdown with its pictures by name."""
    notebook = nbformat.read(path, as_version=4)
    # Two notebooks run at once, and their linear algebra must not compete for the cores.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    client = nbclient.NotebookClient(notebook, coalesce_streams=True)
    client.execute(cwd=str(path.parent), env=environment)
    exporter = MarkdownExporter(raw_template=NOTEBOOK_TEMPLATE)
    text, resources = exporter.from_notebook_node(notebook, {"unique_key": path.stem})
    return text.replace("![png]", "![The plot that the code above draws]"), resources["outputs"]


def on_files(files, config):
    """Add the pages from outside docs/, and redirect every page's links."""

    def add(address, content, inclusion=InclusionLevel.INCLUDED):
        files.append(File.generated(config, address, content=content, inclusion=inclusion))

    texts = {path: (ROOT / path).read_text("utf-8") for path in ("README.md", "data/README.md")}
    notebooks = sorted(ROOT.glob("notebooks/*.ipynb"))
    with ThreadPoolExecutor(2) as pool:
        for path, (text, pictures) in zip(
            notebooks, pool.map(run_notebook, notebooks), strict=True
        ):
            texts[f"notebooks/{path.name}"] = text
            for name, picture in pictures.items():
                add(f"notebooks/{name}", picture)
    for page in files.documentation_pages():
        texts[f"docs/{page.src_uri}"] = page.content_string
        files.remove(page)

    for path, text in texts.items():
        add(address_of(path), redirected(text, path))
    linked = {resolved(link, path) for path, text in texts.items() for link in LINK.findall(text)}
    for path in linked:
        if language := SOURCE_LANGUAGES.get(Path(path).suffix):
            source = (ROOT / path).read_text("utf-8")
            page = f"# `{path}`\n\n````{language}\n{source}````\n"
            add(address_of(path), page, InclusionLevel.NOT_IN_NAV)
    return files
