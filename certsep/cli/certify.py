"""``certsep certify``."""

from __future__ import annotations

from typing import Any

import click

from certsep.certificate import NORMS, Partial
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs, Source, with_source
from certsep.errors import UndecidedError
from certsep.problem import Pair
from certsep.prove.options import MARGINS, Options
from certsep.prove.run import prove
from certsep.report import records, text
from certsep.solve.engines import SOLVERS
from certsep.watch import Watch


@click.command(short_help="Prove two classes separable or inseparable.")
@with_source
@click.option(
    "--norm",
    type=click.Choice(list(NORMS)),
    default="2",
    show_default=True,
    help="The norm that the margin is measured in.",
)
@click.option("--no-intercept", is_flag=True, help="Allow only planes through the origin.")
@click.option(
    "--margin",
    type=click.Choice(MARGINS),
    default="auto",
    help="How far to pin the margin down.  [default: auto, exact unless very large]",
)
@click.option(
    "--solver",
    type=click.Choice(SOLVERS),
    default="auto",
    show_default=True,
    help="What proposes the answer that is then proved.",
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="End undecided after this long.")
@click.option(
    "--expect",
    type=click.Choice(["separable", "inseparable"]),
    help="Exit with 1 if the other verdict is proved.",
)
@click.option("-o", "--output", metavar="CERT", help="Save the certificate.")
@console.json_option
def certify(
    source: Source, expect: str | None, output: str | None, as_json: bool, **how: Any
) -> int:
    """Prove whether the two classes in DATA are linearly separable, and find the maximum margin.

    DATA is a CSV, .npy or .npz file of labelled points. Given two files without labels, DATA is
    the positive set (class 1) and DATA2 the negative set (class 0).
    """
    options = Options.of(
        how["norm"], not how["no_intercept"], how["margin"], how["solver"], how["time_limit"]
    )
    if output is not None:
        source.require_output(output)
    inputs = source.load()
    pair = inputs.pair()
    inputs.announce()
    outcome, limit = _attempt(inputs, pair, options)
    certificate = outcome.certificate
    if certificate is not None and output is not None:
        certificate.save(output)
        console.notice(f"Saved the certificate to {output}")
    record = {"results": [_record(outcome, inputs, pair) | {"undecided": limit}]}
    console.answer(_describe(outcome, inputs, options, limit), record, as_json)
    if certificate is not None and expect and certificate.separable != (expect == "separable"):
        console.notice(f"expected {expect}, but the opposite is proved")
        return Exit.REJECTED
    return Exit.UNDECIDED if limit else Exit.PROVED


def _attempt(inputs: Inputs, pair: Pair, options: Options) -> tuple[Partial, str | None]:
    """Return what was proved, and the limit that cut the run short if one did."""
    notes = {"reading": inputs.source.recorded()}
    try:
        with console.progress() as show, console.killable():
            watch = Watch(options.time_limit, show)
            certificate = prove(pair, inputs.network, options, watch, notes)
    except UndecidedError as error:
        return error.partial, str(error)
    return Partial(certificate.margin, certificate), None


def _describe(outcome: Partial, inputs: Inputs, options: Options, limit: str | None) -> str:
    lines = [f"Undecided: {limit}."] if limit else []
    if outcome.certificate is not None:
        lines.append(text.describe_certificate(outcome.certificate, inputs.name_rows))
        is_auto = options.margin == "auto"
        is_auto = is_auto and outcome.certificate._precision is None
        if is_auto and not limit and outcome.margin and not outcome.margin.is_exact:
            lines.append("The exact margin could take minutes; --margin exact asks for it.")
    elif outcome.margin:
        lines.append(f"Any margin is {text.describe_margin(outcome.margin)}")
    return "\n".join(lines)


def _record(outcome: Partial, inputs: Inputs, pair: Pair) -> dict[str, Any]:
    if outcome.certificate is None:
        classes = list(map(records.label_record, pair.classes))
        return {"classes": classes, "margin": records.margin_record(outcome.margin)}
    record = records.certificate_record(outcome.certificate)
    return record | {"lines": inputs.lines(record["rows"])}
