"""The hard-margin classifier as a scikit-learn estimator, which needs the extra "sklearn"."""

import math
import warnings
from typing import Any, Literal, Self

import numpy as np

from certsep.claims.fewest_errors.api import fewest_errors
from certsep.claims.joint.api import certify_joint
from certsep.claims.separability.api import certify
from certsep.errors import InputError
from certsep.exact.arguments import choice
from certsep.runtime.files import import_extra
from certsep.runtime.text import listing

base, linear, multiclass, validation = (
    import_extra(f"sklearn.{name}", "sklearn", "MaxMarginClassifier")
    for name in ("base", "utils.extmath", "utils.multiclass", "utils.validation")
)


class MaxMarginClassifier(base.ClassifierMixin, base.BaseEstimator):  # type: ignore[misc, name-defined]
    """The linear classifier with the greatest margin, and a proof of that margin.

    It is the limit of a linear ``SVC`` as ``C`` grows. With more than two classes it is the one
    argmax layer with the greatest joint margin, as `certify_joint` defines that.

    Parameters
    ----------
    fit_intercept, margin, time_limit
        As in `certify`.
    on_overlap : {"raise", "fewest-errors"}
        What to do if no classifier gets every row right: raise `InputError` with rows that cause
        it, or take the plane that `fewest_errors` finds. That needs two classes and an intercept.
    effort : int, optional
        As in `fewest_errors`.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    coef_ : array of shape (1, n_features) for two classes, or else (n_classes, n_features)
    intercept_ : array of shape (1,) or (n_classes,)
        Both are rounded to floats. As in ``SVC``, the nearest rows are on their own side by 1.
    support_ : array of int
        The rows that hold the margin or, for a plane with errors, those that it gets wrong.
    certificate_
        The result of `certify`, `certify_joint` or `fewest_errors`, which has the exact plane.

    Examples
    --------
    >>> model = MaxMarginClassifier().fit([[0, 0], [2, 0], [5, 1]], ["no", "yes", "yes"])
    >>> model.coef_, model.intercept_, model.support_
    (array([[1., 0.]]), array([-1.]), array([0, 1]))
    >>> model.predict([[0.9, 7], [1.1, 7]]).tolist()
    ['no', 'yes']
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        margin: Literal["auto", "exact", "bounds", "skip"] = "auto",
        on_overlap: Literal["raise", "fewest-errors"] = "raise",
        effort: int | None = None,
        time_limit: float | None = None,
    ) -> None:
        self.fit_intercept, self.margin, self.time_limit = fit_intercept, margin, time_limit
        self.on_overlap, self.effort = on_overlap, effort

    def fit(self, X: Any, y: Any) -> Self:
        """Find and prove the best classifier for these rows."""
        allows_errors = choice("on_overlap", self.on_overlap, ("raise", "fewest-errors")) != "raise"
        # The proof is about X as given, since scikit-learn's array may have rounded it.
        table, labels = validation.validate_data(self, X, y, accept_sparse="csr")
        multiclass.check_classification_targets(labels)
        classes = np.unique(labels)
        if allows_errors and len(classes) > 2:
            raise InputError('Only binary classification is supported. Use on_overlap="raise".')
        if allows_errors and not self.fit_intercept:
            raise InputError('on_overlap="fewest-errors" needs fit_intercept=True')
        prove = certify_joint if len(classes) > 2 else certify
        found: Any = prove(
            X,
            labels,
            fit_intercept=self.fit_intercept,
            margin=self.margin,
            time_limit=self.time_limit,
        )
        if not (is_separable := found.separable):
            if not allows_errors:
                rows = listing(list(map(str, found.rows)))
                raise InputError(f"no linear classifier gets all of the rows {rows} right")
            found = fewest_errors(X, labels, effort=self.effort, time_limit=self.time_limit)
        coef = np.array(found.coef, dtype=float, ndmin=2)
        least = 1.0
        if is_separable:
            least = float(found.margin) * math.sqrt(min(len(coef), 2) * (coef**2).sum())
        self.coef_ = coef / least
        self.intercept_ = np.array(found.intercept, dtype=float, ndmin=1) / least
        self.classes_, self.certificate_ = classes, found
        self.support_ = np.array(sorted(found.rows), dtype=np.intp)
        if is_separable and (self._predict(self._scores(table)) != labels).any():
            doubt = "the margin is too small for floats, so predict gets some of these rows wrong"
            warnings.warn(f"{doubt}; certificate_ has the exact classifier", stacklevel=2)
        return self

    def decision_function(self, X: Any) -> Any:
        """Return each row's score for every class or, of two classes, for the second."""
        validation.check_is_fitted(self, "coef_")
        return self._scores(validation.validate_data(self, X, accept_sparse="csr", reset=False))

    def predict(self, X: Any) -> Any:
        """Return each row's class."""
        return self._predict(self.decision_function(X))

    def _scores(self, table: Any) -> Any:
        scores = linear.safe_sparse_dot(table, self.coef_.T, dense_output=True) + self.intercept_
        return scores[:, 0] if len(self.coef_) == 1 else scores

    def _predict(self, scores: Any) -> Any:
        codes = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[codes]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_class = self.on_overlap == "raise"
        return tags
