"""``certsep detect``: prove whether a regression is separated."""

import shlex
from dataclasses import replace
from typing import Any

import click
import numpy as np

from certsep.claims.envelope import Json, proof_of
from certsep.claims.problem_file import write_problem
from certsep.claims.regression.claim import BINOMIAL, KINDS, Diagnosis
from certsep.claims.regression.design import Design
from certsep.claims.regression.prove import prove
from certsep.claims.regression.result import QUESTION, Separation
from certsep.claims.regression.rows import Rows
from certsep.claims.regression.words import advice, describe_separation
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.flagged import require_copyable, write_flagged
from certsep.cli.inputs import Inputs
from certsep.cli.options import json_option, one_of, option, refuse_options, version_option
from certsep.cli.regression_inputs import model_in, model_options, read_design
from certsep.cli.reports import report_option, save_report, setting_of
from certsep.cli.source import Source, with_source
from certsep.errors import UndecidedError
from certsep.exact.numbers import to_hex
from certsep.network import Network
from certsep.report.pages import detect_page
from certsep.runtime.deadline import Deadline
from certsep.search.options import seconds


@click.command()
@with_source
@model_options
@option("--no-intercept", "Add no intercept.")
@option("--time-limit SECONDS", "End undecided after this long.", type=float)
@one_of("--expect", KINDS, "Exit with 1 if another case is proved.")
@option("-o --output CERT", "Save the certificate.")
@version_option("The certificate's format. Version 2 also proves the coefficients' statuses.")
@option("--flagged CSV", "Copy the table, with a column that flags the separated rows.")
@option("--problem PROBLEM", "Save the design for the standalone checker.")
@report_option
@json_option
def detect(source: Source, expect: str | None, as_json: bool, **how: Any) -> int:
    """Prove complete, quasi-complete or no separation for a regression on DATA.

    The maximum-likelihood estimate exists only in the last case, which is called overlap. This verb
    takes one file and no network.
    """
    output, problem, report = how["output"], how["problem"], how["report"]
    source.require_outputs([output, problem, report, flagged := how["flagged"]])
    if flagged is not None:
        require_copyable(source, flagged)
    if output is None:
        refuse_options(["format_version"], "needs --output")
    counts, limit = model_in(how), seconds(how["time_limit"])
    inputs, design = read_design(source, counts, not how["no_intercept"])
    inputs.announce()
    if notices := list(design.notices()):
        console.notice(f"Design: {'; '.join(notices)}")
    notes = source.notes() | {"terms": counts, "two_classes": source.classes}
    needs_version_2 = how["format_version"] > 1 or design.outcome.family != BINOMIAL
    result, cut_short = _attempt(design, limit, notes, output is not None and needs_version_2)
    if output is not None:
        result.save(output, version=how["format_version"])
        console.notice(f"Saved the certificate to {output}")
    if problem is not None:
        write_problem(design.problem, Network(()), problem, design.outcome.kept, Deadline())
        console.notice(f"Saved the problem to {problem}")
    way = "--flagged CSV marks them"
    if flagged is not None:
        way = f"the column {_flag(inputs, design, result, flagged)} of {flagged} marks them"
        console.notice(f"Saved the flagged table to {flagged}")
    if report is not None:
        save_report(_page(inputs, design, result, output, counts.get("formula")), report)
    record = _record(result) | {
        "lines": inputs.lines(result.separated_rows),
        "undecided": cut_short,
    }
    inputs.answer(describe_separation(proof_of(result), inputs.name_rows, way), record, as_json)
    if expect and expect != result.kind:
        console.notice(f"expected {expect}, but {result.kind} is proved")
        return Exit.REJECTED
    return Exit.UNDECIDED if cut_short else Exit.PROVED


def _flag(inputs: Inputs, design: Design, result: Separation, path: str) -> str:
    """Write the flagged copy, in which a row that was left out has no flag."""
    places, separated = inputs.tables[0].rows, set(result.separated_rows)
    kept = np.flatnonzero(design.outcome.kept).tolist()
    flags, classes = {places[row]: str(int(row in separated)) for row in kept}, None
    if result.ruled_out is not None:
        classes = {places[row]: "; ".join(map(str, own)) for row, own in result.ruled_out.items()}
    return write_flagged(inputs.source, flags, classes, path)


def _page(
    inputs: Inputs, design: Design, result: Separation, output: str | None, formula: str | None
) -> bytes:
    setting = setting_of(inputs, output, *(f"In the design, {each}." for each in design.notices()))
    if formula is not None:
        *others, check = setting.commands
        setting = replace(setting, commands=[*others, f"{check} --formula {shlex.quote(formula)}"])
    pair = Rows.of(design, result.classes, design.adds_intercept).digested
    return detect_page(proof_of(result), pair, setting)


def _attempt(
    design: Design, limit: float | None, notes: Json, in_full: bool
) -> tuple[Separation, str | None]:
    """Return the result and, if it lacks its diagnosis, why."""
    try:
        with console.solving(limit) as deadline:
            return prove(design, deadline, notes, in_full=in_full), None
    except UndecidedError as error:
        if error.partial.certificate is None:
            raise
        console.notice(f"undecided: {error}")
        return error.partial.certificate, str(error)


def _record(result: Separation) -> Json:
    found, keep_columns = Diagnosis.of(result.notes), result.keep_columns
    return QUESTION.record(proof_of(result).claim) | {
        "columns": result.columns,
        "keep_columns": None if keep_columns is None else keep_columns.tolist(),
        "direction": _in_hex(result.direction),
        "intercept": _in_hex(result.intercept),
        "coefficients": dict(found.coefficients),
        "sums": dict(found.sums),
        "variables": result.variables,
        "levels": result.levels,
        "advice": advice(proof_of(result)),
    }


def _in_hex(numbers: Any) -> Any:
    if isinstance(numbers, tuple):
        return list(map(_in_hex, numbers))
    return None if numbers is None else to_hex(numbers)
