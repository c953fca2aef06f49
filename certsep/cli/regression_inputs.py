"""A data file as the design of a regression, for `detect`, `check` and `export`."""

import dataclasses
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from certsep.claims.regression import formulas
from certsep.claims.regression.claim import BINOMIAL, FAMILIES, ORDINAL, POISSON, SeparationClaim
from certsep.claims.regression.design import Design
from certsep.claims.regression.outcome import Labels, Outcome, are_positive
from certsep.cli.formula_files import evaluate_on
from certsep.cli.inputs import Inputs
from certsep.cli.options import one_of, option, together
from certsep.cli.source import Source
from certsep.errors import InputError
from certsep.exact.convert import as_dense
from certsep.exact.matrix import Mask, Matrix
from certsep.exact.numbers import DECIMAL
from certsep.network import Network
from certsep.problem import Label, Problem
from certsep.runtime.text import printable
from certsep.tables.dataset import Dataset, details_of

Counts = dict[str, Any]  # the flags that state a model, and only those that are set
_COUNTS = {
    "successes": "For grouped data, each row's successes.",
    "failures": "With --successes, each row's failures.",
    "trials": "With --successes, each row's trials.",
    "weights": "Each row's weight in a regression; a zero leaves it out.",
}
ROLES = ("family", "formula", "order", *_COUNTS)
model_options = together(
    one_of("--family", FAMILIES, "The regression's family.  [default: binomial]"),
    option("--formula FORMULA", 'The model, such as "y ~ a * C(b)". It runs as Python code.'),
    option(
        "--order CLASSES", "An ordinal outcome's classes, such as low,middle,high.", multiple=True
    ),
    *(option(f"--{role} COLUMN", help) for role, help in _COUNTS.items()),
)


def model_in(flags: Mapping[str, object]) -> Counts:
    """Return the model that some flags, or a certificate's notes, state."""
    found: Counts = {name: flags[name] for name in ROLES if isinstance(flags.get(name), str)}
    order = flags.get("order")
    found.pop("order", None)
    if isinstance(order, list | tuple) and order and all(isinstance(each, str) for each in order):
        found["order"] = tuple(order)
    return found


def with_noted_counts(given: Counts, recorded: object, *, has_label: bool) -> Counts:
    """Fill in from a part of the notes what is well formed and goes with the given flags.

    A formula is code, and anyone may have written the notes, so theirs is never taken.
    """
    noted, roles = model_in(recorded if isinstance(recorded, dict) else {}), list(_COUNTS)
    if "formula" in noted and "formula" not in given:
        raise InputError(
            "the certificate is about a formula, which is code and so is never taken from it; "
            f"give yours again with --formula. Its notes say: {printable(noted['formula'])[:300]}"
        )
    if has_label or "formula" in given:
        roles = ["weights"]
    elif "failures" in given or "trials" in given:
        roles = ["successes", "weights"]
    fitting = {
        name: value
        for name, value in noted.items()
        if name in (*roles, "order") and value not in given.values()
    }
    return model_in(fitting | given)


def read_claimed(source: Source, model: Counts, claim: SeparationClaim) -> tuple[Inputs, Design]:
    """Read the design that a claim is about, which has its family unless another was given."""
    fit_intercept = claim.fit_intercept or "formula" in model
    return read_design(source, {"family": claim.family} | model, fit_intercept, claim.classes)


def read_design(
    source: Source, model: Counts, fit_intercept: bool, claimed_order: Sequence[Label] = ()
) -> tuple[Inputs, Design]:
    """Read the data, and build its design."""
    counts, formula = {role: model[role] for role in _COUNTS if role in model}, model.get("formula")
    _require_fitting(source, model, counts, fit_intercept)
    family, options = (
        model.get("family", BINOMIAL),
        source.read_options(labelled="successes" not in counts),
    )
    if family in (ORDINAL, POISSON):
        options = dataclasses.replace(options, measured=True)
    if formula is not None:
        label, columns = formulas.columns_in(formula)
        labelled = label is not None
        options = dataclasses.replace(options, label=label, columns=(*columns,), labelled=labelled)
    [data] = source.read(options, list(counts.values()))
    points, n_rows = details_of(data).points, len(data.rows)
    problem = Problem.labelled(points, data.y if options.labelled else np.zeros(n_rows, int))
    inputs = Inputs(source, [data], problem, Network(()))
    present = _positive_counts(inputs, list(counts))
    kept = np.ones(n_rows, dtype=bool) & present.get("weights", True)
    if source.classes:
        kept &= problem.has_label(inputs.pair().classes)
    found = None if formula is None else evaluate_on(formula, data)
    if found is not None and found.y.ndim == 2:
        what = ["the count of successes", "the count of failures"]
        marks = are_positive(as_dense(found.y, "y"), what, lambda row: inputs.name_rows([row]))
        present["successes"], present["failures"] = marks.T
    if "successes" in present and family != BINOMIAL:
        raise InputError("successes and failures are for --family binomial")
    if "successes" in present:
        outcome = Outcome.of_counts(present["successes"], present["failures"], kept)
    else:
        labels = Labels.of(found.y.name, found.y) if found and not options.labelled else None
        labels = (
            labels or _labels(data, family != BINOMIAL or len(set(data.y[kept])) > 2)
        )._replace(fallback=claimed_order)
        outcome = Outcome.of_labels(labels, kept, family, _order(model))
    design = (
        found.design(outcome) if found else Design(points, data.origins, outcome, fit_intercept)
    )
    return inputs, design


def _order(model: Counts) -> list[str] | None:
    """Return the classes of --order: between commas or, if it is repeated, one each time."""
    if "order" not in model:
        return None
    given = model["order"]
    return list(given) if given[1:] else [name.strip() for name in given[0].split(",")]


def _labels(data: Dataset, by_value: bool) -> Labels:
    """Return the outcome. Decimals come as text, but they count and rank by their values."""
    name, details = data.label_name if isinstance(data.label_name, str) else "y", details_of(data)
    labels = Labels(name, data.y, details.classes, details.is_ordered)
    texts = set(data.y.tolist())
    if details.classes or not all(isinstance(x, str) and DECIMAL.fullmatch(x) for x in texts):
        return labels
    if not by_value or len(set(map(Decimal, texts))) < len(texts):
        return labels
    return Labels(name, list(map(Decimal, data.y)))


def _positive_counts(inputs: Inputs, roles: list[str]) -> dict[str, Mask]:
    """Mark, by role, the rows whose count is not zero. Trials become failures."""
    if (table := details_of(inputs.tables[0]).counts) is None:
        return {}
    cells = table.to_objects()
    if cells.shape[1] != len(roles):  # a list, or one column by name and by number
        raise InputError("each count needs one column of its own")
    if "trials" in roles:
        cells[:, 1], roles[1] = cells[:, 1] - cells[:, 0], "failures"
    what = [f"the count of {role}" if role != "weights" else "the weight" for role in roles]
    marks = are_positive(Matrix(cells), what, lambda row: inputs.name_rows([row]))
    return dict(zip(roles, marks.T, strict=True))


def _require_fitting(source: Source, model: Counts, counts: Counts, fit_intercept: bool) -> None:
    if source.data2 is not None or source.network is not None or "layer" in source.flags:
        raise InputError("a regression is about one file's own columns, with no network")
    given = [role for role in counts if role != "weights"]
    if given not in ([], ["successes", "failures"], ["successes", "trials"]):
        raise InputError("grouped data needs --successes, and either --failures or --trials")
    if given and ("label" in source.flags or source.classes):
        raise InputError("with --successes the counts are the outcome, so there is no label")
    if len(set(counts.values())) < len(counts):
        raise InputError("each count needs a column of its own")
    if "order" in model and model.get("family") != ORDINAL:
        raise InputError("--order is for --family ordinal")
    others = [*given, *(name for name in ("label", "columns") if name in source.flags)]
    if "formula" in model and (others or not fit_intercept):
        flag = others[0] if others else "no-intercept"
        raise InputError(f"--{flag} does not go with --formula, which states that itself")
