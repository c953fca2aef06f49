"""An unfitted model of statsmodels as a regression's design. statsmodels is never imported."""

from typing import Any

import numpy as np

from certsep.claims.regression.claim import BINOMIAL, MULTINOMIAL, ORDINAL, POISSON
from certsep.claims.regression.design import Design, Term
from certsep.claims.regression.outcome import Labels, Outcome, indicator_notices
from certsep.errors import InputError
from certsep.exact.convert import as_dense, as_matrix
from certsep.exact.matrix import Mask
from certsep.tables.dataset import Origin

_MODELS = {
    "Logit": BINOMIAL,
    "Probit": BINOMIAL,
    "MNLogit": MULTINOMIAL,
    "OrderedModel": ORDINAL,
    "Poisson": POISSON,
}
# By a GLM's family: ours, and the class of each link that maps the whole line onto its means.
_GLMS = {
    "Binomial": (BINOMIAL, "Logit"),  # of which Probit, CLogLog, LogLog and Cauchy are subclasses
    "Poisson": (POISSON, "Log"),
    "NegativeBinomial": (POISSON, "Log"),  # whose dispersion a GLM holds fixed
}


def is_model(X: object) -> bool:
    """Whether this is any of statsmodels' models or results."""
    return any(kind.__module__.startswith("statsmodels.") for kind in type(X).__mro__)


def design_of_model(model: Any, asked: str) -> Design:
    """Take the model's own columns, outcome and weights. An offset changes no answer."""
    model = getattr(model, "model", model)
    family = _family(model)
    if asked not in (BINOMIAL, family):
        raise InputError(f"this {type(model).__name__} is of the {family} family, not {asked}")
    if model.exog is None:
        raise InputError("the model has no columns")
    points = as_matrix(model.exog, "the model's exog")
    kept = np.ones(points.n_rows, dtype=bool)
    for name in ("freq_weights", "var_weights", "n_trials"):
        weights = np.asarray(getattr(model, name, 1))
        if not (weights >= 0).all():
            raise InputError(f"the model's {name} must be zero or more")
        kept &= weights > 0
    names = model.exog_names[: points.n_columns]  # thresholds come after
    origins, outcome = [Origin(str(name), None) for name in names], _outcome(model, family, kept)
    index = model.data.row_labels
    return Design(points, origins, outcome, family == ORDINAL, _terms(model, names), index)


def _family(model: Any) -> str:
    kind = type(model).__name__
    if kind in _MODELS:
        return _MODELS[kind]
    if kind != "GLM":
        raise InputError(f"{kind} is not covered; give a {', '.join(_MODELS)} or GLM")
    name, link = type(model.family).__name__, type(model.family.link)
    family, wanted = _GLMS.get(name, ("", ""))
    if wanted not in (each.__name__ for each in link.__mro__):
        raise InputError(
            f"a {name} GLM with the link {link.__name__} is not covered; Binomial is with a link "
            "such as Logit or Probit, and Poisson and NegativeBinomial are with Log"
        )
    return family


def _outcome(model: Any, family: str, kept: Mask) -> Outcome:
    y, name = model.endog, model.endog_names
    title = name if isinstance(name, str) else "y"
    if family == BINOMIAL and (np.ndim(model.data.orig_endog) > 1 or not np.isin(y, (0, 1)).all()):
        given = as_dense(
            np.reshape(np.asarray(model.data.endog), (len(y), -1)), "the model's endog"
        )
        if (given.values < 0).any() or (y[kept] > 1).any():
            raise InputError("the outcome is not from 0 to 1; for counts, use a Poisson model")
        if given.n_columns == 2:
            successes, failures = given.values.T > 0
            return Outcome.of_counts(successes, failures, kept, indicator_notices(given, name))
        if not np.isin(y, (0, 1)).all():
            return Outcome.of_counts(y > 0, y < 1, kept)
    if family not in (MULTINOMIAL, ORDINAL):
        return Outcome.of_labels(
            Labels(title, y.astype(int) if family == BINOMIAL else y), kept, family
        )
    classes = _classes(model) if family == MULTINOMIAL else list(model.labels)
    values = np.array(classes, dtype=object)[y.astype(int)]
    return Outcome.of_labels(Labels(title, values, classes, True), kept, family)


def _classes(model: Any) -> list[Any]:
    """Return the labels behind an MNLogit's codes: its values, or its indicators' names."""
    given = model.data.orig_endog
    if np.ndim(given) == 2 and np.shape(given)[1] > 1:
        return list(getattr(given, "columns", range(model.J)))
    values = np.ravel(np.asarray(given, dtype=object))
    if len(values) > len(model.endog):
        values = np.delete(values, model.data.missing_row_idx)
    by_code = dict(zip(model.endog.tolist(), values, strict=True))
    return [
        by_code.get(code, f"class {code}") for code in range(model.J)
    ]  # a category may be unused


def _terms(model: Any, names: list[str]) -> list[Term]:
    """Group the columns by the terms of the model's formula, if it has one."""
    spec = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)
    slices = getattr(spec, "term_name_slices", None) or getattr(spec, "term_slices", {})
    term_of = {name: str(term) for term, at in slices.items() for name in spec.column_names[at]}  # type: ignore[union-attr]
    groups: dict[Any, list[int]] = {}
    for j, name in enumerate(names):
        groups.setdefault(term_of.get(name, j), []).append(j)
    return [
        Term(str(names[key] if isinstance(key, int) else key), own) for key, own in groups.items()
    ]
