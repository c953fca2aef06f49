"""A user's classifier, as scores on the features of a network."""

from typing import Any, NamedTuple

import numpy as np

from certsep.claims.classifier.claim import Scores
from certsep.errors import InputError
from certsep.exact.convert import as_dense, is_sequence
from certsep.network.layer import join
from certsep.network.model import Network, fitted_to, graph_of
from certsep.problem import Label, Problem, encode_labels, label_name
from certsep.runtime.limits import MAX_JOINT_CLASSES
from certsep.runtime.text import count, in_command, option, quoted


class Classifier(NamedTuple):
    """Scores, the network that gives their features, and their classes if those are known."""

    scores: Scores
    features: Network
    classes: tuple[Label, ...] | None = None

    def classes_for(self, problem: Problem, labels: tuple[Label, ...]) -> tuple[Label, ...]:
        """Return the class of each score, once the classifier is seen to fit these labels."""
        features = fitted_to(problem.points, self.features)
        width = graph_of(features).widths(problem.points.n_columns)[-1]
        if (wanted := len(self.scores.coef[0])) != width:
            given = f"the network gives {width}" if features else f"the data has {width} columns"
            raise InputError(f"the classifier takes {count(wanted, 'input')} but {given}")
        if len(labels) == 1:
            problem.only_pair()
        classes, n_scores = self.classes or labels, len(self.scores.coef)
        if n_scores > MAX_JOINT_CLASSES:
            raise InputError(
                f"the classifier has {n_scores:,} classes; the limit is {MAX_JOINT_CLASSES}"
            )
        if max(n_scores, 2) != len(classes):
            whose = "it has" if self.classes else "the labels have"
            raise InputError(
                f"the classifier gives {count(n_scores, 'score')} but {whose} {len(classes):,} "
                "classes; it needs one score a class, or one in all for two classes"
            )
        known = set(map(label_name, classes))
        for label in labels:
            if label_name(label) not in known:
                raise InputError(f"the classifier does not know the class {quoted(label)}")
        return classes


def classifier_of(model: Any, network: Network) -> Classifier:
    """Take a user's classifier, which follows this network."""
    classes = classes_of(model.classes_) if hasattr(model, "classes_") else None
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    if classes and hasattr(last, "coefs_"):  # an MLP, perhaps after scalers
        model = Network.from_sklearn(model)
    if isinstance(model, Network):
        return _from_network(model, network)._replace(classes=classes)
    if isinstance(model, tuple | list) and len(model) == 2:
        return Classifier(scores_of(*model), network)
    name = type(model).__name__
    if classes and hasattr(model, "coef_") and hasattr(model, "intercept_"):
        if len(classes) > 2 and hasattr(model, "support_vectors_"):
            raise InputError(f"the {name} votes pair by pair, so it is no argmax layer")
        return Classifier(scores_of(model.coef_, model.intercept_), network, classes)
    hint = ""
    if hasattr(model, "steps"):
        hint = "; pass model[-1], with model[:-1].transform(X) as the data"
    elif hasattr(model, "state_dict"):
        hint = "; use Network.from_torch(module, example)"
    elif hasattr(model, "fit"):
        hint = ", which is not fitted, not linear or no classifier"
    raise InputError(
        "the classifier must be a pair (coef, intercept), a fitted linear classifier of "
        f"scikit-learn or a certsep.Network, not {name}{hint}"
    )


def classes_of(labels: Any) -> tuple[Label, ...]:
    """Take the class of each score."""
    classes, codes = encode_labels(labels)
    if len(classes) < len(codes):
        raise InputError("the classifier's classes must all differ")
    return tuple(classes[code] for code in codes)


def scores_of(coef: Any, intercept: Any) -> Scores:
    """Take coefficients, with one row a score or as one vector, and intercepts or one for all."""
    if not hasattr(coef, "shape"):
        coef = list(coef) if is_sequence(coef) else coef
        is_vector = isinstance(coef, list) and not any(map(is_sequence, coef))
    else:
        is_vector = len(coef.shape) == 1
    table = as_dense([list(coef)] if is_vector else coef, "coef")
    if hasattr(intercept, "__array__"):
        intercept = np.asarray(intercept)[()]
    offsets = list(intercept) if is_sequence(intercept) else [intercept] * table.n_rows
    if len(offsets) != table.n_rows:
        raise InputError(
            f"coef has {count(table.n_rows, 'row')} but there are {len(offsets):,} intercepts; "
            "coef must have one row a score"
        )
    return Scores.of(table, as_dense([[value] for value in offsets], "intercept"))


def _from_network(model: Network, network: Network) -> Classifier:
    if not model.layers:
        raise InputError("the classifier has no layers")
    if (scores := Scores.ending(model.layers[-1])) is None:
        cut = option("until") if in_command() else "network.until(...)"
        raise InputError(
            f"the classifier ends in {model.layers[-1]!r}, and not in scores; its last layer must "
            f"be dense, with at most {MAX_JOINT_CLASSES} outputs and the activation linear, "
            f"sigmoid or tanh, so cut it before any other with {cut}"
        )
    if not network.layers:
        return Classifier(scores, model[:-1])
    return Classifier(scores, Network(join([*network.layers, *model[:-1].layers])))
