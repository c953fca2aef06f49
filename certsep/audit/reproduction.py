"""A counterexample as a Python program."""

import ast
import inspect
import site
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np


def reproduction(statement: Any, X: Any, y: Any, test: str = "") -> str:
    """Write a program that imports the statement, or repeats its source, and fails on this data."""
    name = getattr(statement, "__name__", "")
    name = name if name.isidentifier() and name not in ("X", "y") else "statement"
    definitions: dict[str, str] = {}
    _define(name, statement, definitions)
    if any(part.startswith("#") for part in definitions.values()):
        definitions = _from_its_file(name, statement) or definitions
    data = [f"X = {_literal(X)}", f"y = {_literal(y)}", f"assert {name}(X, y){test}"]
    program = [*definitions.values(), *data]
    imports = {"numpy.": "import numpy", "Fraction(": "from fractions import Fraction"}
    for needle, line in imports.items():
        if any(needle in part for part in program) and line not in program:
            program.insert(0, line)
    return "\n".join(program)


def _from_its_file(name: str, statement: Any) -> dict[str, str] | None:
    """Load a statement that needs more than can be repeated, if its file has it at the top."""
    module = sys.modules.get(getattr(statement, "__module__", None) or "")
    if getattr(module, name, None) is not statement or not getattr(module, "__file__", None):
        return None
    path = Path(getattr(module, "__file__", "")).resolve()
    lines = [
        "import runpy\nimport sys",
        f"sys.path.insert(0, {str(path.parent)!r})",
        f"{name} = runpy.run_path({str(path)!r})[{name!r}]",
    ]
    return {name: "\n".join(lines)}


def _define(name: str, value: Any, definitions: dict[str, str]) -> None:
    """Add the lines that give a name its value, after those of any names that it needs."""
    if name in definitions:
        return
    if (line := _imported(name, value)) is not None:
        definitions[name] = line
    elif (literal := _literal(value)) is not None:
        definitions[name] = f"{name} = {literal}"
    elif (source := _source(name, value)) is not None:
        definitions[name] = source
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        scope = value.__globals__ | {free: cell.cell_contents for free, cell in cells}
        for needed in _names(value.__code__):
            if needed in scope and needed.isidentifier():
                _define(needed, scope[needed], definitions)
        definitions[name] = definitions.pop(name)
    else:
        definitions[name] = f"# Define {name} here, as it was during the hunt."


def _imported(name: str, value: Any) -> str | None:
    """Import a module, or a part of an installed one. A user's own files may not be on the path."""
    if inspect.ismodule(value):
        module, line = value, f"import {value.__name__}"
        own_name = value.__name__
    else:
        module = sys.modules.get(getattr(value, "__module__", None) or "")  # type: ignore[assignment]
        own_name = getattr(value, "__name__", "")
        if module is None or getattr(module, own_name, None) is not value:
            return None
        line = f"from {_shortest_home(module.__name__, own_name, value)} import {own_name}"
    if module.__name__ == "__main__" or _is_loose(module):
        return None
    return line if own_name == name else f"{line} as {name}"


def _is_loose(module: Any) -> bool:
    path = Path(getattr(module, "__file__", None) or sys.base_prefix)
    homes = (sys.prefix, sys.base_prefix, site.getusersitepackages())
    is_installed = any(path.is_relative_to(home) for home in homes)
    return not is_installed and module.__name__.split(".")[0] != "certsep"


def _shortest_home(module: str, name: str, value: Any) -> str:
    parts = module.split(".")
    homes = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
    return next(home for home in homes if getattr(sys.modules.get(home), name, None) is value)


def _source(name: str, function: Any) -> str | None:
    if not inspect.isfunction(function):
        return None
    try:
        tree = ast.parse("".join(inspect.findsource(function)[0]))
    except (OSError, SyntaxError):
        return None
    line = function.__code__.co_firstlineno
    kind = ast.Lambda if function.__name__ == "<lambda>" else ast.FunctionDef
    nodes = [n for n in ast.walk(tree) if isinstance(n, kind) and n.lineno == line]
    if len(nodes) != 1 or not isinstance(node := nodes[0], ast.Lambda | ast.FunctionDef):
        return None
    # Defaults and annotations are evaluated at once, and may need names that are gone.
    defaults = [_literal(each) for each in function.__defaults__ or ()]
    if None in defaults or function.__kwdefaults__:
        return None
    node.args.defaults = [ast.parse(str(each), mode="eval").body for each in defaults]
    if isinstance(node, ast.Lambda):
        return f"{name} = {ast.unparse(node)}"
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    node.name, node.returns = name, None
    return f"\n{ast.unparse(node)}\n"


def _names(code: CodeType) -> Iterator[str]:
    yield from (*code.co_names, *code.co_freevars)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _literal(value: Any) -> str | None:
    """Write plain data exactly, or return None."""
    if isinstance(value, np.ndarray | np.generic):
        cells = _literal(value.tolist())
        array = cells and f"numpy.array({cells}, {value.dtype.str!r})"
        return array if value.ndim or not array else f"{array}[()]"
    if isinstance(value, list | tuple):
        if None in (parts := list(map(_literal, value))):
            return None
        inner = ", ".join(map(str, parts))
        if isinstance(value, list):
            return f"[{inner}]"
        return f"({inner},)" if len(parts) == 1 else f"({inner})"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value) if isinstance(value, int | float | str | Fraction | None) else None
