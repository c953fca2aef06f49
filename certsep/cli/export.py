"""``certsep export``: write what the standalone checker needs, or a theorem for Coq."""

import os
import shlex
from dataclasses import replace
from typing import Any

import click
import numpy as np

from certsep.claims.digest import matrix_digest
from certsep.claims.problem_file import rules_needed, write_problem
from certsep.claims.regression.claim import BINOMIAL, POISSON
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.export_coq import export_theorem
from certsep.cli.inputs import Inputs
from certsep.cli.options import json_option, option, refuse_options, version_option
from certsep.cli.regression_inputs import model_in, model_options, read_design
from certsep.cli.source import Source, with_source
from certsep.exact.matrix import Mask
from certsep.runtime.files import reading, write_bytes
from certsep.runtime.text import count
from certsep.trusted.amalgamation import FULL_CHECKER, PARTS, amalgamate
from certsep.trusted.digest import hash_matrix
from certsep.trusted.families import as_counts
from certsep.trusted.plain_csv import read_csv


@click.command()
@with_source
@option("--no-intercept", "Add no intercept to a regression.")
@option("-o --output PROBLEM", "Where to write the problem.")
@option("--checker FILE", "Write a checker of only the parts that it needs.")
@version_option("The latest format of the problem file, and of certificates for the checker.")
@option("--coq FILE.v", "Write the claim of --certificate as a theorem that coqc checks.")
@option("--certificate CERT", "The certificate for --coq.")
@option("--ignore-notes", "With --coq, read the data by the given flags alone.")
@model_options
@json_option
def export(
    source: Source,
    output: str | None,
    checker: str | None,
    format_version: int,
    coq: str | None,
    as_json: bool,
    **how: Any,
) -> int:
    """Write DATA, and any network, as the problem file that checker.py reads.

    Give the same reading flags as for certify. Without --classes, one problem file serves the
    certificates of every pair of classes. For a regression, give --family and detect's other flags,
    or use detect --problem instead.

    With --checker, a plain CSV needs no problem file, since that checker reads it itself.

    With --coq, DATA is read as check reads it, and goes into one file with the claim and its proof.
    """
    if coq is not None:
        refuse_options(
            ["output", "checker", "format_version", "no_intercept"], "does not go with --coq"
        )
        return export_theorem(source, coq, as_json, **how)
    refuse_options(["certificate", "ignore_notes"], "needs --coq")
    if output is None and checker is None:
        raise click.UsageError("give --output PROBLEM, --checker FILE or both, or --coq FILE.v")
    if checker is None and source.network is None:
        refuse_options(["format_version"], "needs --checker or --network")
    source.require_outputs([output, checker])
    inputs, kept, family = _read(source, how)
    problem = inputs.problem
    inputs.announce()
    rows, script, is_plain = int(kept.sum()), checker or str(FULL_CHECKER), False
    lines, data = [], []
    if output is not None:
        with console.progress() as deadline:
            write_problem(problem, inputs.network, output, kept, deadline, format_version)
        lines.append(f"Wrote {count(rows, 'row')} to {output}.")
        data.append([output])
    if checker is not None:
        obstacle = _why_not_plain(inputs, kept, family)
        is_plain = obstacle is None
        parts = _parts(
            inputs, format_version, is_plain=is_plain, has_problem_file=output is not None
        )
        if family is not None:
            is_later = format_version > 1 or family != BINOMIAL
            parts = parts - {"bundles"} | {"statuses" if is_later else "regression"}
        elif format_version > 1:
            parts |= {"short", "enclosed_errors" if "smooth" in parts else "fewest_errors"}
            parts.add("enclosed_joint" if "smooth" in parts else "classifier")
        code = amalgamate(parts)
        write_bytes(checker, code.encode())
        lines.append(f"Wrote a checker of {len(code.splitlines()):,} lines to {checker}.")
        if is_plain:
            data.append([source.data, "--label", str(inputs.tables[0].label_name)])
        else:
            lines.append(f"It needs the problem file, since {obstacle}.")
    if not data:
        lines.append("Write that with -o PROBLEM.")
        data.append(["PROBLEM"])
    words = [" ".join([*lines, "Confirm a certificate with:"])]
    words += [shlex.join(["python", "-I", "-S", script, "CERT", *each]) for each in data]
    record = {"output": output, "rows": rows, "layers": len(inputs.network), "checker": script}
    console.answer("\n".join(words), record | {"reads_data": is_plain}, as_json)
    return Exit.PROVED


def _read(source: Source, how: dict[str, Any]) -> tuple[Inputs, Mask, str | None]:
    """Return the inputs, the rows that count and, for a regression's design, its family."""
    if model := model_in(how):
        inputs, design = read_design(source, model, not how["no_intercept"])
        return replace(inputs, problem=design.problem), design.outcome.kept, design.outcome.family
    refuse_options(["no_intercept"], "is for a regression here; give --family")
    inputs = Inputs.read(source, allows_all=True)
    kept = np.ones(len(inputs.problem.codes), dtype=bool)
    if source.classes or (len(inputs.problem.classes) < 2 and not inputs.network):
        kept = np.isin(np.arange(len(kept)), inputs.pair().rows)
    return inputs, kept, None


def _why_not_plain(inputs: Inputs, kept: Mask, family: str | None) -> str | None:
    """Say what keeps the checker's own reader from reading DATA just as it was read here."""
    source, problem = inputs.source, inputs.problem
    if inputs.network:
        return "only that can hold a network"
    if source.data2 is not None or source.data == "-" or not os.path.isfile(source.data):
        return "the data is not one ordinary file"
    label = inputs.tables[0].label_name
    with reading(source.data) as file:
        try:
            plain = read_csv(file, label if isinstance(label, str) else None)
        except ValueError as error:
            return f"{source.data} is not a plain CSV ({error})"
    names, points = problem.names, map(plain.point, range(len(plain.labels)))
    labels = (as_counts(plain) if family == POISSON else plain).labels
    if list(labels) != [names[code] for code in problem.codes] or (family and not kept.all()):
        return f"it would read other rows or labels from {source.data} than were read here"
    if hash_matrix(plain.width, points) != matrix_digest(problem.points):
        return f"it would read other columns or numbers from {source.data} than were read here"
    return None


def _parts(inputs: Inputs, version: int, *, is_plain: bool, has_problem_file: bool) -> set[str]:
    """Return the parts for whatever `certify` or `construct` proves about these inputs."""
    parts = {"pairs"}
    if is_plain:
        parts.add("plain_csv")
    if has_problem_file or not is_plain:
        parts.add("problem_file")
    if inputs.network or (len(inputs.problem.classes) > 2 and not inputs.source.classes):
        parts.add("bundles")
    used = rules_needed(inputs.network, version)
    return parts | {part for part, names in PARTS.items() if used.intersection(names)}
