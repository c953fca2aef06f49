"""Mutation testing of both verifiers: python tools/mutate.py [FILE ...].

A mutant is one small change to the source (DeMillo, Lipton and Sayward, 1978). Some test must kill
it by failing, unless survivors.txt says why it is harmless; then it is not run. The exit status is
1 if any other survives, or if one that is listed no longer exists. No file is changed: a forked
child takes the mutant's code, and runs the tests that call it. This needs Linux.
"""

import ast
import collections
import contextlib
import copy
import fnmatch
import functools
import gc
import importlib
import inspect
import io
import itertools
import json
import os
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import pytest

from certsep import checker
from certsep.trusted.amalgamation import PARTS

ROOT = Path(__file__).resolve().parents[1]
SURVIVORS = Path(__file__).with_name("survivors.txt")
CONSTANTS = "(constants)"  # a module's assignments, which are mutated as if they were one function
MEMORY = 2**31  # bytes that a child may allocate
PATCHES = pytest.MonkeyPatch()  # the fixture of every test, which is undone after each

# The files under certsep/, each with the functions that no verifier relies on.
TARGETS = {
    **{f"trusted/{part}.py": "" for part in PARTS},
    "claims/kernel.py": "",
    "claims/*/verify.py": "",
    "claims/*/codec.py": "encode _encode by_class",
    "claims/*/rows.py": "by_data_row midpoint_system Rows.by_number",
    "claims/regression/statuses.py": "",
    "claims/separability/inverse.py": "Equations.inverse relations_in",
    "claims/cells/enclosure.py": "",
    "claims/cells/structure.py": "*.__*__ *.labels *.verify label_array require_* _table _labelled",
    "claims/digest.py": "",
    "claims/witnesses.py": "encode_*",
    "claims/fields.py": "",
    "exact/system.py": "Plane.normalised Plane.of ExactSystem.convex FilteredSystem.of",
    "exact/argmax.py": "Rivals.edges ArgmaxSystem.most_rows ArgmaxSystem.nearest_points",
    "exact/circuits.py": "minimal_overlap",
    "exact/norms.py": "norm_name",
    "exact/intervals.py": "Intervals.middles",
    "exact/sigmoid.py": "sigmoid_floors _in_fixed_point _table sigmoid_in_floats (constants)",
    "network/pieces.py": "",
    "network/ops/*.py": "*.estimate *.as_onnx *.parse activation_named (constants)",
}
# The test files of a target are those of the first line with a word that is in its name. Of their
# tests, those run that have fixed inputs, are not slow and use no fixture of pytest's but tmp_path
# and monkeypatch. FILE:WORD takes only the tests that have the word in their names.
FIRST = (
    "false_certificates true_certificates malformed_files verifier_arithmetic confirmed_sentences "
    "plain_csv short_verifiers"
)
TESTS = {
    "piecewise pieces": "piecewise left_out",
    "trusted/graph trusted/functions": "stated_nodes",
    "problem_file trusted/dense": f"{FIRST} stated_nodes",
    "ops/functions ops/cells ops/conv ops/windows": "stated_nodes graphs functions",
    "joint classifier argmax": "joint_verifiers joint_forms left_out joint:bad_input",
    "errors circuits": "errors_verifiers",
    "families statuses": "families family_systems",
    "regression": f"{FIRST} families family_systems formulas_and_models:a_certificate_cannot",
    "inverse separability/verify separability/codec": f"{FIRST} piecewise left_out",
    "separability/rows": f"{FIRST} graphs fresh_verification:small by_depth:the_verifier",
    "claims/kernel": f"{FIRST} joint_verifiers:forged_layer",
    "claims/digest": f"{FIRST} graphs",
    "claims/witnesses": f"{FIRST} errors_verifiers:is_said",
    "ops/": f"{FIRST} stated_nodes graphs functions piecewise:left_out",
    ".py": FIRST,
}

OPERATORS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Gt],
    ast.Eq: [ast.LtE, ast.GtE],
    ast.NotEq: [ast.Lt, ast.Gt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
}
OPPOSITES = {"min": "max", "any": "all", "low": "high", "floor": "ceil", "minimum": "maximum"}
OPPOSITES |= {b: a for a, b in OPPOSITES.items()} | {"lt": "le", "lcm": "gcd"}


class Mutant(NamedTuple):
    """A function with one change."""

    file: str
    function: str
    change: str
    source: str

    def __str__(self) -> str:
        return f"{self.file} {self.function}: {self.change}"


class Test(NamedTuple):
    """A test, with the CPU time that it takes and the functions that it calls."""

    run: Callable[[], object]
    seconds: float
    calls: set[tuple[str, str]]


# Making mutants


def edited(node: ast.AST, **fields: object) -> ast.AST:
    """Return a copy of a node with other fields."""
    vars(other := copy.copy(node)).update(fields)
    return other


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what may stand in the place of a node."""
    yield from (other() for other in OPERATORS.get(type(node), []))
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name(name, ast.Load()) if name in OPPOSITES:
            yield edited(node, id=OPPOSITES[name])
        case ast.Attribute(_, name, ast.Load()) if name in OPPOSITES:
            yield edited(node, attr=OPPOSITES[name])
        case ast.BoolOp(_, values):
            for at in range(len(values)):
                yield edited(node, values=values[:at] + values[at + 1 :])
        case ast.Compare(_, [_, _, *_] as ops, [second, *others]):
            yield ast.Compare(second, ops[1:], others)
            yield edited(node, ops=ops[:-1], comparators=node.comparators[:-1])
        case ast.BinOp(left, ast.Mult(), right) | ast.IfExp(_, left, right):
            yield from (left, right)
        case ast.BinOp(kept, ast.Div() | ast.FloorDiv() | ast.Mod()) | ast.UnaryOp(_, kept):
            yield kept
        case ast.Call(ast.Name("abs" | "sorted") | ast.Attribute(_, "abs"), [kept]):
            yield kept
        case ast.comprehension(ifs=[_, *_]):
            yield edited(node, ifs=[])
        case ast.If():
            yield from (edited(node, test=ast.Constant(value)) for value in (False, True))
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Assign([ast.Subscript()]):
            yield ast.Pass()


def wording(node: ast.AST) -> list[Any]:
    """Return the children that only word a message, give a type or guard against a slip."""
    match node:
        case ast.Call(ast.Name("require" | "expect"), arguments):
            return arguments[1:]
        case ast.Raise(message) | ast.Assign([ast.Name("reason" | "where")], message):
            return [message]
        case ast.keyword("strict", value):
            return [value]
    return [getattr(node, "annotation", None), getattr(node, "returns", None)]


def variants(node: ast.AST) -> Iterator[ast.AST]:
    """Yield copies of a tree with one change each."""
    yield from replacements(node)
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for at, child in enumerate(children):
            if isinstance(child, ast.AST) and child not in wording(node):
                for other in variants(child):
                    listed = [*children[:at], other, *children[at + 1 :]]
                    yield edited(node, **{field: listed if children is value else other})


def functions(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    """Yield each function and method without its decorators, and then the constants."""
    for top in tree.body:
        prefix, members = (f"{top.name}.", top.body) if type(top) is ast.ClassDef else ("", [top])
        for node in members:
            if isinstance(node, ast.FunctionDef):
                yield prefix + node.name, edited(node, decorator_list=[])
    yield CONSTANTS, assignments(tree)


def assignments(tree: ast.Module) -> ast.AST:
    """Return the statements that set a module's constants and fill its tables."""
    kinds = ast.Assign, ast.AnnAssign, ast.AugAssign
    calls = [x for x in tree.body if isinstance(x, ast.Expr) and isinstance(x.value, ast.Call)]
    return edited(tree, body=[x for x in tree.body if isinstance(x, kinds) or x in calls])


def alike(old: list[str], new: list[str]) -> int:
    """Count the words with which two lists start alike."""
    return sum(itertools.takewhile(bool, map(str.__eq__, old, new)))


def difference(before: str, after: str) -> str:
    """Show a change among its nearest words, so that edits elsewhere leave the text as it is."""
    old, new = (re.findall(r"\n| *(?:\w+|[<>=!]=|\S)", text) for text in (before, after))
    start = alike(old, new)
    shared = alike(old[start:][::-1], new[start:][::-1])
    removed, added = ("".join(words[start : len(words) - shared]) for words in (old, new))
    left = "".join(old[:start][-5:]).rpartition("\n")[2]
    right = "".join(old[len(old) - shared :][:5]).partition("\n")[0]
    return " ".join(f"{left} «{removed.strip()[:50]} → {added.strip()[:50]}» {right}".split())


def mutants_of(file: str, skipped: list[str]) -> Iterator[Mutant]:
    """Yield a file's mutants. Changes that read alike are numbered."""
    for name, node in functions(ast.parse((ROOT / "certsep" / file).read_text("utf-8"))):
        if not any(fnmatch.fnmatchcase(name, pattern) for pattern in skipped):
            original, seen = ast.unparse(node), collections.Counter[str]()
            for source in dict.fromkeys(map(ast.unparse, variants(node))):
                seen[change := difference(original, source)] += 1
                number = f" ({seen[change]})" if seen[change] > 1 else ""
                yield Mutant(file, name, change + number, source)


# Running them


def module_of(file: str) -> ModuleType:
    """Return the module that runs a file's code, which for a part is the assembled checker."""
    if file.startswith("trusted/"):
        return checker
    return importlib.import_module("certsep." + file.removesuffix(".py").replace("/", "."))


def install(mutant: Mutant) -> None:
    """Put a mutant's code in place of the original, wherever that has been imported."""
    module = module_of(mutant.file)
    if mutant.file.startswith("network/") and "forging" in sys.modules:
        sys.modules["forging"].network_of.cache_clear()  # operators remember what they computed
    if mutant.function != CONSTANTS:
        owner, _, name = mutant.function.rpartition(".")
        live = vars(vars(module)[owner] if owner else module)[name]
        live = inspect.unwrap(getattr(live, "fget", getattr(live, "func", live)))
        source = mutant.source.replace("super()", f"super({owner}, self)")
        exec(source, vars(module), defined := dict[str, Any]())
        if live.__closure__:  # it calls super(), so it takes no code compiled outside its class
            setattr(vars(module)[owner], name, defined[name])
        else:
            for part in ("__code__", "__defaults__", "__kwdefaults__"):
                setattr(live, part, getattr(defined[name], part))
    if module is checker:  # whose parts fill one another's tables, some by calling a function
        for part in PARTS:
            file = f"trusted/{part}.py"
            is_changed = (file, CONSTANTS) == (mutant.file, mutant.function)
            exec(mutant.source if is_changed else constants_of(file), vars(module))
    elif mutant.function == CONSTANTS:
        before = dict(vars(module))
        exec(mutant.source, vars(module))
        for other in [each for name, each in sys.modules.items() if name.startswith("certsep.")]:
            for name in vars(other).keys() & before.keys():
                if getattr(other, name) is before[name]:
                    setattr(other, name, getattr(module, name))


@functools.cache
def constants_of(file: str) -> str:
    """Return the source of a file's assignments."""
    return ast.unparse(assignments(ast.parse((ROOT / "certsep" / file).read_text("utf-8"))))


def forget() -> None:
    """Empty the checker's caches, which would answer in the place of a mutant."""
    for value in vars(checker).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


class Questions:
    """Stands in for the tests' `failed_condition`, which requires both verifiers to agree.

    The library's share of a test is far dearer than the checker's, and no mutant of the checker
    changes it. So each question becomes a test of the checker alone, which must answer as before.
    """

    is_asking = False

    def __init__(self) -> None:
        self.answers: dict[tuple[bytes, bytes], str | None] = {}

    def __call__(self, document: Any, *problem: Any, **named: Any) -> str | None:
        helpers, Questions.is_asking = sys.modules["helpers"], True
        try:
            answer: str | None = helpers.failed_condition(document, *problem, **named)
        finally:
            Questions.is_asking = False
        data = document if isinstance(document, bytes) else json.dumps(document).encode()
        self.answers[data, helpers.exported(*problem, **named)] = answer
        return answer


def ask_again(data: bytes, problem: bytes, answer: str | None) -> None:
    """Require the checker to name this condition as the one that fails, or none."""
    found = None
    try:
        checker.check(checker.check_form(data), checker.read_problem(problem))
    except checker.RejectedError as error:
        found = error.args[0]
    assert found == answer


def measured(run: Callable[[], object]) -> Test:
    """Run a test on the code as it is, where it must pass."""
    codes = set()

    def trace(frame: FrameType, _event: str, _argument: object) -> None:
        if not (Questions.is_asking and frame.f_globals is vars(checker)):
            codes.add(frame.f_code)

    forget()
    start = time.process_time()
    sys.settrace(trace)
    run()
    sys.settrace(None)
    outer = {(code.co_filename, code.co_qualname.partition(".<locals>")[0]) for code in codes}
    calls = outer | {(file, CONSTANTS) for file, _ in outer}
    return Test(run, time.process_time() - start, calls)


def argument(name: str, item: Any, folder: Path) -> object:
    """Return a test's parameter, or a fixture of its own file. Any other raises AttributeError."""
    given = {"tmp_path": folder, "monkeypatch": PATCHES}
    given |= item.callspec.params if hasattr(item, "callspec") else {}
    if not hasattr(vars(item.module).get(name), "__wrapped__") and name in given:
        return given[name]
    fixture, request = (
        getattr(item.module, name).__wrapped__,
        SimpleNamespace(param=given.get(name)),
    )
    needed = inspect.signature(fixture).parameters
    return fixture(*(request if x == "request" else argument(x, item, folder) for x in needed))


def in_folder(folder: Path, test: Callable[..., object], arguments: dict[str, object]) -> None:
    """Run a test where the `workspace` fixture would, and drop what it prints."""
    printed = io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(printed):
        with contextlib.redirect_stderr(printed):
            test(**arguments)
        PATCHES.undo()


@functools.cache
def collect(chosen: str, folder: Path) -> list[Test]:
    """Return the tests of one file, or those with a word, once they pass in a child as well."""
    items: list[Any] = []
    name, _, word = chosen.partition(":")

    class Plugin:
        def pytest_itemcollected(self, item: pytest.Item) -> None:
            if word in item.name:
                items.append(item)

    [path] = (ROOT / "tests").rglob(f"test_{name}.py")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if pytest.main(["--collect-only", "-qq", "--assert=plain", str(path)], [Plugin()]):
            raise SystemExit(printed.getvalue())
    warnings.simplefilter("error")
    tests, questions = [], Questions()
    for item in items:
        if hasattr(item.module, "failed_condition"):
            item.module.failed_condition = questions
        own, names = Path(tempfile.mkdtemp(dir=folder)), inspect.signature(item.obj).parameters
        used = {name for mark in item.iter_markers("usefixtures") for name in mark.args}
        if used - {"workspace"} or any(map(item.get_closest_marker, ("slow", "hypothesis"))):
            continue
        if used:
            shutil.copytree(ROOT / "data", own / "data")
        try:
            arguments = {name: argument(name, item, own) for name in names}
        except AttributeError:
            continue
        run = functools.partial(in_folder, own, item.obj, arguments)
        tests.append(measured(run))
    for question, answer in questions.answers.items():
        tests.append(measured(functools.partial(ask_again, *question, answer)))
    if not tests:
        raise SystemExit(f"error: {chosen} names no test that can be run")
    forget()
    for part in PARTS:  # so that no child need parse them
        constants_of(f"trusted/{part}.py")
    gc.freeze()  # or each child would copy the pages that a collection touches
    require_alive(unchanged("trusted/base.py", CONSTANTS), tests)
    return tests


def unchanged(file: str, function: str) -> Mutant:
    """Return a function as it is, in the form of a mutant."""
    tree = ast.parse((ROOT / "certsep" / file).read_text("utf-8"))
    return Mutant(file, function, "no change", ast.unparse(dict(functions(tree))[function]))


def require_alive(control: Mutant, tests: list[Test]) -> None:
    """Stop if code that has no change is killed, since every mutant of it would seem to be."""
    if (at := killer(control, tests)) is not None:
        raise SystemExit(f"error: {control}, yet {tests[at].run if tests else 'it'} fails")


def killer(mutant: Mutant, tests: list[Test]) -> int | None:
    """Return the position of the first test that fails, or runs out of time or memory."""
    with tempfile.TemporaryFile() as progress:
        if not (child := os.fork()):
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
                resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
                install(mutant)
                for test in tests:
                    signal.setitimer(signal.ITIMER_PROF, 0.5 + 10 * test.seconds)
                    test.run()
                    os.write(progress.fileno(), b".")
                os._exit(0)
            finally:
                os._exit(1)
        return os.fstat(progress.fileno()).st_size if os.waitpid(child, 0)[1] else None


def survivors(mutants: list[Mutant], tests: list[Test]) -> Iterator[Mutant]:
    """Yield the mutants that pass every test. A test that kills is tried first on the next."""
    queues: dict[tuple[str, str], list[Test]] = {}
    for mutant in mutants:
        place = str(module_of(mutant.file).__file__), mutant.function
        if place not in queues:
            queues[place] = [test for test in tests if place in test.calls]
            require_alive(unchanged(mutant.file, mutant.function), queues[place][:3])
        queue = queues[place]
        if (at := killer(mutant, queue)) is None:
            yield mutant
        elif queue:
            queue.insert(0, queue.pop(at))


def targets() -> dict[str, list[str]]:
    """Return each file to mutate, with the patterns of the functions to leave alone."""
    return {
        path.relative_to(ROOT / "certsep").as_posix(): skipped.split()
        for pattern, skipped in TARGETS.items()
        for path in sorted((ROOT / "certsep").glob(pattern))
    }


def try_file(file: str, skipped: list[str], folder: Path) -> int:
    """Try one file's mutants, and report as it goes. Count those that differ from the list."""
    lines = SURVIVORS.read_text("utf-8").splitlines()
    listed = dict(line.rsplit("  # ", 1) for line in lines if line.startswith(f"{file} "))
    mutants, alive = list(mutants_of(file, skipped)), 0
    for name in (gone := sorted(listed.keys() - map(str, mutants))):
        print(f"Listed, but gone: {name}")
    names = next(y for words, y in TESTS.items() if any(word in file for word in words.split()))
    tried = [mutant for mutant in mutants if str(mutant) not in listed]
    tests = [test for name in names.split() for test in collect(name, folder)]
    for mutant in survivors(tried, sorted(tests, key=lambda test: test.seconds)):
        print(f"Survives: {mutant}", flush=True)
        alive += 1
    counts = f"{len(tried) - alive} killed, {alive} alive, {len(mutants) - len(tried)} listed"
    print(f"{file}: {len(mutants)} mutants, {counts}", flush=True)
    return alive + len(gone)


def main(arguments: list[str]) -> int:
    """Try the mutants of some files, or of all, and compare the survivors with the list."""
    known = targets()
    files = [os.path.relpath(Path(name).resolve(), ROOT / "certsep") for name in arguments]
    if unknown := [name for name, file in zip(arguments, files, strict=True) if file not in known]:
        print(f"error: {unknown[0]} is not among the files in TARGETS", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        faults = [try_file(file, known[file], Path(folder)) for file in files or known]
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
