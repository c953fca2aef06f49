"""``certsep certify``: prove classes separable or inseparable."""

import functools
from collections.abc import Sequence
from typing import Any

import click

from certsep.claims.envelope import Json, caution_lines, label_record, proof_of
from certsep.claims.joint import words as joint_words
from certsep.claims.joint.tasks import JOINT
from certsep.claims.margin import margin_record
from certsep.claims.separability.bundle import write_bundle
from certsep.claims.separability.tasks import SCHEMES, Answer, Batch, Task
from certsep.claims.separability.words import certificate_record
from certsep.cli import console
from certsep.cli.classifier import certify_classifier
from certsep.cli.console import Exit
from certsep.cli.control import Controls, control_options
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
from certsep.depth.api import batch_by_depth
from certsep.exact.norms import NORMS
from certsep.report.depth import Profile
from certsep.report.depth_page import depth_page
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
    [*SCHEMES, JOINT],
    "Compare every pair of classes, each with the rest, or all by one argmax layer.",
    "ovo",
)
@option("--classifier FILE", "Verify this network, or these arrays coef and intercept, instead.")
@control_options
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
    if how["control"] is None:
        refuse_options(["seed"], "needs --control")
    outputs = Outputs(output, report, as_json)
    if how["classifier"] is not None:
        return certify_classifier(source, how["classifier"], options, outputs)
    is_by_depth = source.flags.get("layer") == ALL
    if how["scheme"] == JOINT and not is_by_depth:
        return certify_joint(source, options, outputs, how)
    inputs = Inputs.read(source, allows_all=True)
    batch = _batch(inputs, options, how["scheme"], is_by_depth=is_by_depth)
    controls = Controls.of(batch, how)
    with executor_for(how["jobs"], how["scheduler"]) as executor:
        inputs.announce()
        with console.solving() as deadline:
            results = (Profile if is_by_depth else Results)(
                batch, batch.answers(executor, deadline)
            )
            records = {each.task: _record(results, each, inputs) for each in results.answers}
        if output is not None:
            _save(results.answers, output, how["format_version"])
        controls.run(results.answers, executor)
    record: Json = {"results": [own | controls.record(task) for task, own in records.items()]}
    if isinstance(results, Profile):
        record["separable_from"], lines = results.separable_from(), [str(results)]
        page = functools.partial(depth_page, results)
    else:
        text = str(results) if batch.tasks[1:] else _describe(results, inputs)
        lines, page = [text, *classifier_hint(inputs)], functools.partial(certify_page, results)
    if report is not None:
        save_report(page(controls.added_to(setting_of(inputs, output))), report)
    inputs.answer("\n".join([*lines, *controls.lines()]), record, as_json)
    if how["expect"] and set(map(verdict_of, results.answers)) - {how["expect"], "undecided"}:
        console.notice(f"expected {how['expect']}, but the opposite is proved")
        return Exit.REJECTED
    is_undecided = controls.is_undecided or any(answer.limit for answer in results.answers)
    return Exit.UNDECIDED if is_undecided else Exit.PROVED


def _batch(inputs: Inputs, options: Options, scheme: str, *, is_by_depth: bool) -> Batch:
    problem, network, notes = inputs.problem, inputs.network, inputs.source.notes()
    depths = range(len(network) + 1) if is_by_depth else [len(network)]
    if inputs.source.classes is None:
        return batch_by_depth(problem, network, options, scheme, depths, notes)
    refuse_options(["scheme"], "does not go with --classes")
    return Batch(problem, network, options, [Task(*inputs.codes(), k) for k in depths], notes)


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
    return "\n".join([*lines, *caution_lines(found)])


def _record(results: Results, answer: Answer, inputs: Inputs) -> Json:
    (task, proved, limit), is_joint = answer, results.batch.scheme == JOINT
    if proved.certificate is None:
        classes = list(map(label_record, results.batch.classes(task)))
        record = {"classes": classes, "layers": task.layers, "margin": margin_record(proved.margin)}
    else:
        proof = proof_of(proved.certificate)
        record = joint_words.certificate_record(proof) if is_joint else certificate_record(proof)
        record["lines"] = inputs.lines(proof.witness.weights.rows)
    if is_joint:
        record["scheme"] = JOINT
    return record | {"cautions": list(results.cautions[task]), "undecided": limit}
