"""Joining parts into one checker. Run as a module, this rewrites ``certsep/checker.py``."""

import ast
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

# In the order of reading, so a part comes after those that it imports. Beside each are the kinds of
# layer and the activations that call for it.
PARTS: dict[str, tuple[str, ...]] = {
    "base": (),
    "digest": (),
    "kernel": (),
    "words": (),
    "pairs": (),
    "short": (),
    "bundles": (),
    "regression": (),
    "joint": (),
    "classifier": (),
    "fewest_errors": (),
    "families": (),
    "statuses": (),
    "plain_csv": (),
    "problem_file": (),
    "dense": ("dense", "relu", "linear", "leaky"),
    "pooling": ("maxpool",),
    "smooth": ("sigmoid", "tanh"),
    "graph": ("nodes",),
    "functions": ("product", "rsqrt", "erf", "softplus", "gelu_tanh"),
    "inverse": ("sigmoid", "tanh"),
    "piecewise": ("sigmoid", "tanh"),
    "cells": ("sigmoid", "tanh"),
    "enclosed_joint": (),
    "enclosed_errors": (),
    "command": (),
}
FULL_CHECKER = Path(__file__).parents[1] / "checker.py"
_PACKAGE = "certsep.trusted"
_HEAD = '''"""Confirm a certificate: python -I -S checker.py CERTIFICATE DATA [--label NAME].

This file needs only the standard library, computes with integers and does no search. It is
assembled from certsep/trusted/, and its numbered conditions are those of certsep's docs/format.md.
Exit status: 0 the claim is proved; 1 the certificate is malformed or false; 2 no answer.
"""'''


def amalgamate(wanted: Iterable[str] = PARTS) -> str:
    """Return the source of a checker that has these parts, and those that they import."""
    needed, imports, sections = {*wanted, "command"}, [], []
    if unknown := needed.difference(PARTS):
        raise ValueError(f"there is no part named {min(unknown)!r}")
    for name in reversed(PARTS):
        if name in needed:
            summary, own_imports, code = _split(name)
            for node in own_imports:
                if isinstance(node, ast.ImportFrom) and str(node.module).startswith(_PACKAGE):
                    needed.add(str(node.module).removeprefix(f"{_PACKAGE}."))
                else:
                    imports.append(node)
            sections.append(f"# ==== {summary}\n{code}")
    text = f"{_HEAD}\n\n{_merged(imports)}\n\n" + "\n\n\n".join(reversed(sections)) + "\n"
    if len(needed) < len(PARTS):
        text = text.replace("IS_REDUCED = False", "IS_REDUCED = True")
    return text


def _split(name: str) -> tuple[str, list[ast.Import | ast.ImportFrom], str]:
    """Return a part's one-line docstring, its imports, and the code below them."""
    source = resources.files(_PACKAGE).joinpath(f"{name}.py").read_text("utf-8")
    module = ast.parse(source)
    imports = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    code = "\n".join(source.splitlines()[imports[-1].end_lineno :])
    return str(ast.get_docstring(module)), imports, code


def _merged(imports: Iterable[ast.Import | ast.ImportFrom]) -> str:
    """Return the statements that import each name once, in order."""
    modules: set[str] = set()
    members: dict[str, set[str]] = {}
    for node in imports:
        names = (
            modules if isinstance(node, ast.Import) else members.setdefault(str(node.module), set())
        )
        names.update(map(ast.unparse, node.names))
    lines = [f"import {module}" for module in sorted(modules)]
    lines += [f"from {m} import {', '.join(sorted(members[m]))}" for m in sorted(members)]
    return "\n".join(lines)


if __name__ == "__main__":
    FULL_CHECKER.write_text(amalgamate(), "utf-8", newline="\n")
