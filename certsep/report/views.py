"""Results that were made in Python, as plots, pages and cards for a notebook.

A result holds no data, so the user gives it again, and it must have the result's digest.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.cells.result import CellCertificate
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.digest import network_digest, problem_digest
from certsep.claims.envelope import Result, caution_lines, proof_of
from certsep.claims.fewest_errors import words as errors_words
from certsep.claims.fewest_errors.result import FewestErrors
from certsep.claims.joint.result import JointCertificate
from certsep.claims.joint.rows import Sample
from certsep.claims.regression.inputs import design_for
from certsep.claims.regression.result import Separation
from certsep.claims.regression.rows import Rows
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.short import with_support
from certsep.claims.stored import CAVEAT, STORED
from certsep.errors import InputError
from certsep.exact.convert import as_matrix
from certsep.exact.matrix import ExactMatrix
from certsep.network.model import Network, fitted_to
from certsep.problem import Pair, Problem, class_names
from certsep.report.argmax import classifier_evidence, joint_evidence
from certsep.report.cells import cells_evidence
from certsep.report.fewest_errors import SUSPECT_TITLES, errors_evidence
from certsep.report.figures import SHORT_CAVEAT
from certsep.report.grids import Results
from certsep.report.layout import Part, Setting, card
from certsep.report.pages import certify_page, detect_parts, pair_evidence
from certsep.runtime.files import PathLike, write_bytes
from certsep.runtime.text import count, listing, named, printable
from certsep.tables.lazy import Mapped

_MOST_IN_CARD, _MOST_CLASSES_IN_CARD = 5, 20
_OTHER_DATA = "the result is about other data, or another network, than was given"
_name_rows = functools.partial(named, "row")


class View(NamedTuple):
    """One answer with its data."""

    title: str
    parts: Sequence[Part]
    setting: Setting
    subtitles: Sequence[str] = ()  # of a plot, which has no room for whole sentences

    @classmethod
    def of(
        cls, result: Result[Any, Any], X: Any, y: Any, network: Any, design: Mapping[str, Any]
    ) -> View:
        """Gather the words and the evidence."""
        words = _words(result)
        if isinstance(result, Separation):
            return cls(words.heading, *_regression(result, X, y, network, design))
        if design:
            raise InputError(f"{next(iter(design))} is no option for this kind of result")
        problem = Problem.of(X, y)
        network = fitted_to(problem.points, network)
        command = f"certsep.check(result, X, y{', network' if network.layers else ''})"
        setting = setting_for(problem, network, X, command)
        evidence = _evidence(result, problem, network, setting)
        return cls(
            words.heading, [words._replace(heading=""), *evidence], setting, _subtitles(result)
        )

    def plot(self, ax: Any) -> Any:
        """Draw the page's figure."""
        figure = next(part.figure for part in self.parts if part.figure)
        return figure.plot(ax, "\n".join([self.title.removesuffix("."), *self.subtitles]))

    def report(self, path: PathLike) -> None:
        """Write the page."""
        write_bytes(path, self.setting.page(self.title, self.parts))


def setting_for(
    problem: Problem,
    network: Network,
    X: Any,
    command: str,
    stored: Mapping[str, ExactMatrix] | None = None,
) -> Setting:
    """Describe data that was given in Python. X is looked at only for the names of its columns."""
    width = max(table.n_columns for table in [problem.points, *(stored or {}).values()])
    rows = count(len(problem.codes), "row")
    facts = [f"{rows}, counted from 0, with the labels {problem.listing()}."]
    if stored:
        widths = [f"{printable(name)} ({table.n_columns:,})" for name, table in stored.items()]
        facts.append(f"Stored activations, with their numbers of columns: {listing(widths, 100)}.")
    elif layers := [repr(layer)[1:-1].replace(",", "") for layer in network.layers]:
        facts.append(f"A network on {count(width, 'input')}: {listing(layers, 100)}.")
    columns: Sequence[object] = list(getattr(X, "column_names", getattr(X, "columns", ())))
    if len(columns) != width:
        columns = Mapped("x{}".format, range(width))
    return Setting(facts, columns, _name_rows, [command])


def _words(result: Result[Any, Any]) -> Part:
    """Return what ``print`` shows, less any table, with the first line as a heading."""
    remarks = [CAVEAT] if result.notes.get(STORED) else []
    remarks += caution_lines(result)
    if isinstance(result, FewestErrors):
        proof = proof_of(result)
        lines = [errors_words.headline(proof.claim), *errors_words.remarks(proof)]
    elif isinstance(result, CellCertificate):
        lines = [f"T{str(result.claim)[1:]}."]
    else:
        lines = [line for line in str(result).split("\n") if line not in remarks]
    return Part(lines[0], lines=lines[1:], cautions=remarks)


def _subtitles(result: Result[Any, Any]) -> list[str]:
    lines = [SHORT_CAVEAT] if result.notes.get(STORED) else []
    return lines + [f"Caution: {name}" for name in result.cautions]


def _evidence(
    result: Result[Any, Any], problem: Problem, network: Network, setting: Setting
) -> list[Part]:
    proof = proof_of(result)
    if isinstance(result, Certificate | FewestErrors):
        pair = _pair_for(result, problem, network)
        if isinstance(result, FewestErrors):
            return errors_evidence(proof, pair, network, setting)
        proof = replace(proof, witness=with_support(proof.witness, pair, network))
        return pair_evidence(proof, pair, network, setting)
    sample = Sample.of(problem, result.classes)
    _require(len(sample.points.rows) > 0)
    if isinstance(result, CellCertificate):
        _require(network_digest(network, problem.points.n_columns) == proof.digest)
        return cells_evidence(proof, sample, network)
    evidence: Callable[..., list[Part]] = joint_evidence
    if isinstance(result, ClassifierCertificate):  # the network may end in the classifier
        network, evidence = network[: proof.claim.layers], classifier_evidence
    elif not isinstance(result, JointCertificate):
        raise InputError(f"a {type(result).__name__} cannot be drawn")
    _require(sample.digest(network) == proof.digest)
    return evidence(proof, sample, network, setting)


def _pair_for(result: Result[Any, Any], problem: Problem, network: Network) -> Pair:
    (negative, positive), names = class_names(result.classes), problem.names
    _require(positive in names and negative in (*names, None))
    first = None if negative is None else names.index(negative)
    pair = problem.pair(first, names.index(str(positive)))
    _require(problem_digest(pair, network) == proof_of(result).digest)
    return pair


def _regression(
    result: Separation, X: Any, y: Any, network: Any, options: Mapping[str, Any]
) -> tuple[list[Part], Setting]:
    if network is not None:
        raise InputError("a regression's certificate is about the data itself, with no network")
    if unknown := options.keys() - {"data", "categorical", "order", "sample_weight"}:
        raise InputError(f"{min(unknown)} is no option for this kind of result")
    proof = proof_of(result)
    design = design_for(proof.claim, X, y, **options)
    _require(set(class_names(design.outcome.classes)) <= {*class_names(result.classes), None})
    rows = Rows.of(design, result.classes, proof.claim.fit_intercept)
    _require(rows.digest() == proof.digest)
    facts = [f"{count(int(design.outcome.kept.sum()), 'row')} in the model, counted from 0 in X."]
    facts += [f"In the design, {each}." for each in design.notices()]
    given = "".join(f", {name}={name}" for name in options)
    command = f"certsep.check(result, {'X' if y is None else 'X, y'}{given})"
    setting = Setting(facts, (), _name_rows, [command])
    return detect_parts(proof, rows.digested, setting), setting


def _require(is_same_data: bool) -> None:
    if not is_same_data:
        raise InputError(_OTHER_DATA)


def result_card(result: Result[Any, Any]) -> str:
    """Show one answer in a notebook."""
    part = _words(result)
    if isinstance(result, FewestErrors) and (
        listed := errors_words.suspects(proof_of(result), _name_rows, _MOST_IN_CARD)
    ):
        more = result.upper - len(listed)
        notes = [f"And {more:,} more, which are nearer the plane."] if more else []
        part = part._replace(table=(SUSPECT_TITLES, listed), notes=notes)
    return card(part)


def grid_card(results: Results) -> str:
    """Show many answers in a notebook."""
    caveat = [CAVEAT] if results.batch.notes.get(STORED) else []
    part = Part(results.summary(), cautions=caveat)
    if len(results.batch.problem.classes) > _MOST_CLASSES_IN_CARD:
        notes = [*results.short_legend(), "to_frame, plot and report show every answer."]
        return card(part._replace(notes=notes))
    return card(part._replace(table=results.grid(), notes=results.legend()))


def report_grid(results: Results, path: PathLike, X: Any, y: Any) -> None:
    """Write the page of `certify_multiclass`."""
    batch = results.batch
    command = f"certsep.check(result[task], X, y{', network' if batch.network.layers else ''})"
    setting = setting_for(batch.problem, batch.network, X, command)
    write_bytes(path, certify_page(with_data(results, X, y), setting))


def with_data(results: Results, X: Any, y: Any) -> Any:
    """Give answers their data again, if the user has."""
    if X is None and y is None:
        return results
    batch, stored = results.batch, {}
    if batch.stored:
        _require(isinstance(X, Mapping) and all(name in X for name in batch.stored))
        stored = {name: as_matrix(X[name], f"X[{name!r}]") for name in batch.stored}
    problem = Problem.labelled(next(iter(stored.values())), y) if stored else Problem.of(X, y)
    _require(np.array_equal(problem.codes, batch.problem.codes))
    _require(all(table.n_rows == len(problem.codes) for table in stored.values()))
    batch = replace(batch, problem=problem, stored=stored)
    for task, proved, _ in results.answers:
        if isinstance(found := proved.certificate, Certificate):
            _pair_for(found, batch.problem_at(task.layers), batch.network[: task.layers])
    return type(results)(batch, results.answers)
