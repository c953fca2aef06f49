"""``certsep errors``: prove bounds on the fewest rows that any plane gets wrong."""

from typing import Any

import click

from certsep.claims.envelope import Json, caution_lines, proof_of
from certsep.claims.fewest_errors.prove import prove
from certsep.claims.fewest_errors.result import FewestErrors
from certsep.claims.fewest_errors.words import describe_errors, record
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.options import json_option, option
from certsep.cli.reports import report_option, save_report, setting_of
from certsep.cli.source import Source, with_source
from certsep.exact.arguments import whole
from certsep.exact.numbers import to_hex
from certsep.report.fewest_errors import errors_page
from certsep.search.options import seconds


@click.command()
@with_source
@option(
    "--effort STEPS",
    "Search for this many simplex steps.  [default: 700000, or fewer on a large table]",
    type=int,
)
@option("--time-limit SECONDS", "Give the interval so far after this long.", type=float)
@option("-o --output CERT", "Save the certificate.")
@report_option
@json_option
def errors(source: Source, output: str | None, report: str | None, **how: Any) -> int:
    """Prove how few rows of DATA a plane can get wrong, and list those rows as suspects.

    That is also the fewest rows to remove for two classes to be separable. The problem is NP-hard,
    so the answer may be an interval. It is proved either way, and the exit code is 0.
    """
    steps = None if how["effort"] is None else whole("--effort", how["effort"], 0)
    limit = seconds(how["time_limit"])
    source.require_outputs([output, report])
    inputs = Inputs.read(source)
    pair = inputs.pair()
    inputs.announce()
    with console.solving(limit) as deadline:
        found = prove(pair, inputs.network, steps, deadline, source.notes())
    if output is not None:
        found.save(output)
        console.notice(f"Saved the certificate to {output}")
    if report is not None:
        setting = setting_of(inputs, output)
        save_report(errors_page(found, pair, inputs.network, setting), report)
    text = "\n".join([describe_errors(proof_of(found), inputs.name_rows), *caution_lines(found)])
    inputs.answer(text, _record(found, inputs), how["as_json"])
    return Exit.PROVED


def _record(found: FewestErrors, inputs: Inputs) -> Json:
    return record(proof_of(found).claim) | {
        "lines": inputs.lines(found.rows),
        "cautions": list(found.cautions),
        "coef": list(map(to_hex, found.coef)),
        "intercept": to_hex(found.intercept),
        **{key: found.notes[key] for key in ("distances", "steps", "stopped")},
    }
