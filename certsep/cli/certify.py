"""``certsep certify``: prove classes separable or inseparable."""

from collections.abc import Sequence
from typing import Any

import click

from certsep.claims.envelope import Json, label_record, proof_of
from certsep.claims.margin import margin_record
from certsep.claims.separability.bundle import write_bundle
from certsep.claims.separability.tasks import SCHEMES, Answer, Batch, Task, tasks_of
from certsep.claims.separability.words import certificate_record
from certsep.cli import console
from certsep.cli.classifier import certify_classifier
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.joint import Outputs, certify_joint, classifier_hint
from certsep.cli.options import (
    executor_for,
    executor_options,
    json_option,
    one_of,
    option,
    refuse_options,
    version_option,
)
from certsep.cli.reading_flags import ALL
from certsep.cli.reports import report_option, save_report, setting_of
from certsep.cli.source import Source, with_source
from certsep.exact.norms import NORMS
from certsep.report.grids import Results, verdict_of
from certsep.report.pages import certify_page
from certsep.runtime.text import count
from certsep.search.options import MARGINS, SOLVERS, Options


@click.command()
@with_source
@one_of("--norm", NORMS, "The norm that the margin is measured in.", "2")
@option("--no-intercept", "Allow only planes through the origin.")
@one_of(
    "--margin",
    MARGINS,
    "How far to pin the margin down.  [default: auto, exact unless very large]",
    "auto",
)
@one_of("--solver", SOLVERS, "What proposes the answer that is then proved.", "auto")
@option("--time-limit SECONDS", "Leave a question undecided after this long.", type=float)
@one_of("--expect", ["separable", "inseparable"], "Exit with 1 if the other verdict is proved.")
@one_of(
    "--scheme",
    [*SCHEMES, "joint"],
    "Compare every pair of classes, each with the rest, or all by one argmax layer.",
    "ovo",
)
@option("--classifier FILE", "Verify this network, or these arrays coef and intercept, instead.")
@executor_options
@option("-o --output CERT", "Save the certificate, or all in one file.")
@version_option()
@report_option
@json_option
def certify(
    source: Source, output: str | None, report: str | None, as_json: bool, **how: Any
) -> int:
    """Prove whether the classes in DATA are linearly separable, and find the maximum margin.

    DATA is a table of labelled points (CSV, LIBSVM, ARFF, .xlsx, Parquet, .npz or another of
    --format), or - for standard input. Given two files without labels, DATA is the positive set
    (class 1) and DATA2 the negative set (class 0).
    """
    options = Options.of(
        how["norm"], not how["no_intercept"], how["margin"], how["solver"], how["time_limit"]
    )
    source.require_outputs([output, report])
    if output is None:
        refuse_options(["format_version"], "needs --output")
    outputs = Outputs(output, report, as_json)
    if how["classifier"] is not None:
        return certify_classifier(source, how["classifier"], options, outputs)
    if how["scheme"] == "joint":
        return certify_joint(source, options, outputs, how["expect"])
    inputs = Inputs.read(source, allows_all=True)
    tasks = _tasks(inputs, how["scheme"])
    batch = Batch(inputs.problem, inputs.network, options, tasks, source.notes())
    with executor_for(how["jobs"], how["scheduler"]) as executor:
        inputs.announce()
        with console.solving() as deadline:
            results = Results(batch, batch.answers(executor, deadline))
    if output is not None:
        _save(results.answers, output, how["format_version"])
    if report is not None:
        save_report(certify_page(results, setting_of(inputs, output)), report)
    record = {"results": [_record(results, answer, inputs) for answer in results.answers]}
    text = str(results) if tasks[1:] else _describe(results, inputs)
    hint = [] if results.depths[1:] else classifier_hint(inputs)
    inputs.answer("\n".join([text, *hint]), record, as_json)
    if how["expect"] and set(map(verdict_of, results.answers)) - {how["expect"], "undecided"}:
        console.notice(f"expected {how['expect']}, but the opposite is proved")
        return Exit.REJECTED
    return Exit.UNDECIDED if any(answer.limit for answer in results.answers) else Exit.PROVED


def _tasks(inputs: Inputs, scheme: str) -> list[Task]:
    depth = len(inputs.network)
    depths = range(depth + 1) if inputs.source.flags.get("layer") == ALL else [depth]
    if inputs.source.classes is None:
        return tasks_of(inputs.problem, scheme, depths)
    refuse_options(["scheme"], "does not go with --classes")
    negative, positive = inputs.codes()
    return [Task(negative, positive, layers) for layers in depths]


def _save(answers: Sequence[Answer], path: str, version: int) -> None:
    proved = [found for answer in answers if (found := answer.proved.certificate) is not None]
    if proved and answers[1:]:
        write_bundle(proved, path, version)
        console.notice(f"Saved {count(len(proved), 'certificate')} to {path}")
    elif proved:
        proved[0].save(path, version=version)
        console.notice(f"Saved the certificate to {path}")


def _describe(results: Results, inputs: Inputs) -> str:
    [answer] = results.answers
    lines, found = results.describe(answer, inputs.name_rows), answer.proved.certificate
    if results.batch.options.margin == "auto" and not answer.limit:
        is_rational = proof_of(found).witness.precision is None
        if is_rational and found.margin and not found.margin.is_exact:
            lines.append("The exact margin could take minutes; --margin exact asks for it.")
    if found is not None and not found.separable and results.batch.options.fit_intercept:
        lines.append("`certsep errors` finds the fewest rows to remove.")
    lines += [f"Caution: {text}" for text in results.cautions[answer.task].values()]
    return "\n".join(lines)


def _record(results: Results, answer: Answer, inputs: Inputs) -> Json:
    task, proved, limit = answer
    if proved.certificate is None:
        classes = list(map(label_record, results.batch.classes(task)))
        record = {"classes": classes, "layers": task.layers, "margin": margin_record(proved.margin)}
    else:
        record = certificate_record(proof_of(proved.certificate))
        record["lines"] = inputs.lines(proved.certificate.rows)
    return record | {"cautions": list(results.cautions[task]), "undecided": limit}
