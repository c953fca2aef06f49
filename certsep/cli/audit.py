"""``certsep audit``: hold the theorems against data, or hunt for counterexamples."""

import contextlib
import dataclasses
import functools
import importlib.machinery
import os
import shlex
import sys
import tempfile
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from certsep.audit import findings
from certsep.audit.auditor import AuditOptions, Subject
from certsep.audit.data import AuditRun
from certsep.audit.findings import UNDECIDED, Audit
from certsep.audit.hunting import Hunt, Search
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.options import json_option, option, refuse_options, scale_options
from certsep.cli.reports import report_option, save_report, setting_of
from certsep.cli.source import Source, with_source
from certsep.errors import InputError
from certsep.report.audit import audit_page, audit_record, data_record, hunt_record
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import NameRows, count

_OF_DATA = "gamma", "radius", "eta", "constant", "time_limit", "total_time_limit", "trials", "width"
_FUNCTIONS = "statement", "tighten", "solver"
_OF_A_HUNT = *_FUNCTIONS, "examples", "steps", "seed", "margin_share"
_USUAL_WIDTHS = 12, 14, 12, 9  # of the hypotheses, bound, achieved and gap, as rows come


@click.command()
@functools.partial(with_source, required=False)
@option(
    "--only NAMES", "Take only these statements, such as 'Theorem 2.3,Min-Chung'.", multiple=True
)
@scale_options
@option("--eta P", "The failure probability in the width bounds.", "0.1")
@option("--constant C", "The constant in Theorem 1.4.", "48")
@option("--width N", "The width of the best layer.  [default: the rows, up to 300]", type=int)
@option("--trials N", "The most random layers that one experiment draws; 0 draws none.", 100)
@option(
    "--time-limit SECONDS",
    "Settle for the bounds so far after this long on any one maximum margin.",
    type=float,
)
@option(
    "--total-time-limit SECONDS", "End the audit after this long, with what it has.", type=float
)
@option("-o --output FOLDER", "Save the certificates, and the networks that they are about.")
@report_option
@option("--statement FILE:FUNCTION", "Hunt against your own function(X, y), true or false.")
@option("--tighten FILE:FUNCTION", "Minimise your own function(X, y), achieved over bound.")
@option("--solver FILE:FUNCTION", "Check your own solver(X, y) on data with planted answers.")
@option("--examples N", "How many data sets to draw.  [default: 200, or 50 a family]", type=int)
@option("--steps N", "How many changes the local search tries.", type=int)
@option("--margin-share SHARE", "With --solver, require this share of the maximum margin.")
@option("--seed N", "The seed of a hunt.", 0)
@json_option
def audit(source: Source | None, as_json: bool, **how: Any) -> int:
    """Set each theorem's bound beside what is achieved on DATA.

    With --network, also audit its first layer, or with --layer K its Kth. Without DATA, search
    generated data for counterexamples instead. A violated bound exits with 1.
    """
    how["only"] = [name for names in how["only"] for name in names.split(",")] or None
    if source is not None:
        refuse_options(_OF_A_HUNT, "is for a hunt, which takes no DATA")
        return _audit(source, AuditOptions(how), how["output"], how["report"], as_json)
    refuse_options([*_OF_DATA, "output", "report"], "needs DATA")
    given = [name for name in _FUNCTIONS if how[name] is not None]
    refuse_options(given[1:], f"does not go with --{''.join(given[:1])}")
    if given == ["solver"]:
        refuse_options(["steps"], "does not go with --solver")
        return _check_solver(how, as_json)
    refuse_options(["margin_share"], "needs --solver")
    if given:
        refused = ["only", "steps"] if given == ["statement"] else ["only"]
        refuse_options(refused, f"does not go with --{given[0]}")
    return _hunt(how, as_json)


def _audit(
    source: Source, options: AuditOptions, output: str | None, report: str | None, as_json: bool
) -> int:
    source.require_outputs([report, None if output is None or os.path.isdir(output) else output])
    if output is not None and os.path.isfile(output):
        raise InputError(f"cannot write to {output}: it is a file, and -o takes a folder")
    inputs = Inputs.read(source)
    _, rows, name_rows = inputs.chosen()
    at = max(source.flags.get("layer", 1) - 1, 0)
    inputs.first_layers(at + 1).announce()
    # The saved networks are whole, so `check` must not apply these flags to them.
    flags = {k: v for k, v in source.flags.items() if k not in ("layer", "activation")}
    subject = Subject(
        inputs.problem,
        name_rows,
        inputs.network[at : at + 1],
        inputs.network[:at],
        None if source.classes is None else inputs.codes(),
        dataclasses.replace(source, flags=flags).notes(),
    )
    with console.solving(options.total_time_limit) as deadline:
        run = AuditRun(subject, options, deadline)
        for line in _lines(run, name_rows):
            _say(line, as_json)
    found = run.so_far()
    if output is not None:
        source.require_outputs([report, *_files_in(output, found)])
        found.save(output)
        proofs = count(sum(len(each.certificates) for each in found.evidence), "certificate")
        console.notice(f"Saved {proofs} to {output}")
    if report is not None:
        setting = setting_of(inputs, None)
        commands = _commands(found, source, output)
        setting = dataclasses.replace(setting, name_rows=name_rows, commands=commands)
        save_report(audit_page(found, setting), report)
    record = audit_record(found) | {
        "closest_rows": rows[list(found.geometry.closest_rows)].tolist()
    }
    if found.layer is not None:
        record["layer"]["rows"] = rows.tolist()
    if as_json:
        console.answer("", record, as_json)
    if found.violations:
        return Exit.REJECTED
    is_undecided = found.is_cut_short or any(each.status == UNDECIDED for each in found.findings)
    return Exit.UNDECIDED if is_undecided else Exit.PROVED


def _lines(run: AuditRun, name_rows: NameRows) -> Iterator[str]:
    """Do the audit, and yield each line as soon as it is known."""
    yield from findings.opening(run.so_far(), name_rows)
    titles = findings.STATEMENT_TITLES
    names, abouts = (max(map(len, each)) for each in (run.rows, run.rows.values()))
    widths = [names, _USUAL_WIDTHS[0], abouts, *_USUAL_WIDTHS[1:], len(findings.STATISTICAL)]
    widths = [max(width, len(title)) for width, title in zip(widths, titles, strict=True)]

    def row(cells: Sequence[str]) -> str:
        return "  ".join(map(str.ljust, cells, widths)).rstrip()

    for number, finding in enumerate(run.findings()):
        if not number:
            yield from ("", row(titles), row(["-" * width for width in widths]))
        yield row(findings.statement_cells(finding, run.so_far().findings))
    for paragraph in findings.closing(run.so_far(), name_rows):
        yield f"\n{paragraph}"


def _say(text: str, as_json: bool) -> None:
    """Print a part of the result at once, unless it is to come whole as JSON."""
    if as_json:
        return
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)  # the progress line
    console.answer(text, {}, as_json)


def _files_in(folder: str, found: Audit) -> list[str]:
    findings.make_folder(folder)
    return [str(path) for each in found.evidence for path in each.paths(folder)]


def _commands(found: Audit, source: Source, output: str | None) -> list[str]:
    """List the commands that confirm each certificate."""
    folder, commands = output or "proofs", []
    if output is None:
        typed = click.get_current_context().find_root().obj or sys.argv[1:]
        commands.append(["certsep", *typed, "-o", folder])
    for each in found.evidence:
        proof, *network = map(str, each.paths(folder))
        flags = ["--network", *network] if network else []
        commands.append(["certsep", "check", proof, *source.paths, *flags])
    return list(map(shlex.join, commands))


@contextlib.contextmanager
def _searching(named: str | None) -> Iterator[Deadline]:
    """Show progress, and report an error of the user's own function as bad input."""
    from hypothesis.configuration import set_hypothesis_home_dir

    with tempfile.TemporaryDirectory() as caches, console.progress() as deadline:
        set_hypothesis_home_dir(caches)  # or it would leave a folder in the user's own
        try:
            yield deadline
        except Exception as error:
            if named is None or isinstance(error, InputError | MemoryError):
                raise
            call = "; ".join(getattr(error, "__notes__", [])[:1])
            raise InputError(f"{named} raised {type(error).__name__}: {error}; {call}") from None
        finally:
            set_hypothesis_home_dir(None)


def _hunt(how: dict[str, Any], as_json: bool) -> int:
    flag = "tighten" if how["statement"] is None else "statement"
    function = None if how[flag] is None else _load_function(flag, how[flag])
    examples, hunts = 200 if how["examples"] is None else how["examples"], list[Hunt]()
    with _searching(how[flag]) as deadline:
        search = Search(examples, how["seed"], how["steps"], deadline)
        own = search.tighten if flag == "tighten" else search.refute
        for hunt in search.built_in(how["only"]) if function is None else [own(function, None)]:
            hunts.append(hunt)
            _say(str(hunt), as_json)
    if as_json:
        console.answer("", {"hunts": list(map(hunt_record, hunts))}, as_json)
    return Exit.REJECTED if any(hunt.counterexample for hunt in hunts) else Exit.PROVED


def _check_solver(how: dict[str, Any], as_json: bool) -> int:
    solve = _load_function("solver", how["solver"])
    with _searching(None) as deadline:
        from certsep.testing.solvers import EXAMPLES, SolverCheck, chosen_families

        examples = EXAMPLES if how["examples"] is None else how["examples"]
        check = SolverCheck(solve, examples, how["seed"], float, how["margin_share"])
        report = check.report(chosen_families(how["only"]), deadline)
    failures = {
        family: {"reason": failure.reason, "example": data_record(*failure.example)}
        for family, failure in report.failures.items()
    }
    console.answer(str(report), {"examples": report.examples, "failures": failures}, as_json)
    return Exit.REJECTED if failures else Exit.PROVED


def _load_function(flag: str, named: str) -> Callable[[Any, Any], Any]:
    path, _, name = named.rpartition(":")
    if not os.path.isfile(path):
        missing = path or named
        raise InputError(f"--{flag} must be FILE:FUNCTION, and there is no file {missing!r}")
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))  # as when Python runs the file
    try:
        loader = importlib.machinery.SourceFileLoader("_certsep_statement", path)
        module = sys.modules[loader.name] = types.ModuleType(loader.name)
        module.__file__ = path
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} does not load: {type(error).__name__}: {error}") from None
    if not callable(statement := getattr(module, name, None)):
        raise InputError(f"{path} defines no function {name!r}")
    return statement  # type: ignore[no-any-return]
