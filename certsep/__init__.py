"""Prove whether labelled points are linearly separable, and find the exact maximum margin.

The public interface is the names in ``__all__``, here and in `certsep.theory`, `certsep.audit`,
`certsep.experiments` and `certsep.testing`, and `MaxMarginClassifier`. Everything else is private.
"""

import importlib
from typing import TYPE_CHECKING

from certsep import released as _released
from certsep.claims.margin import Margin
from certsep.claims.separability.api import certify, certify_multiclass, certify_sets
from certsep.claims.separability.claim import Claim
from certsep.claims.separability.result import Certificate
from certsep.errors import CertsepError, InputError, InvalidCertificateError, UndecidedError
from certsep.network import Network
from certsep.tables.dataset import Dataset
from certsep.tables.load import load_data

__version__ = "0.2.0"

__all__ = [
    "Certificate",
    "CertsepError",
    "Claim",
    "Dataset",
    "InputError",
    "InvalidCertificateError",
    "Margin",
    "Network",
    "Separation",
    "UndecidedError",
    "certify",
    "certify_classifier",
    "certify_joint",
    "certify_layers",
    "certify_multiclass",
    "certify_sets",
    "check",
    "detect_separation",
    "fewest_errors",
    "load_data",
    "margin_rows",
    "record_activations",
    "shuffle_control",
]

_released.forward_moved_modules()

# What `certify` does not need is imported when it is first used, so that it starts quickly.
_DEFERRED = {
    "certify_classifier": "claims.classifier.api",
    "certify_joint": "claims.joint.api",
    "certify_layers": "depth.api",
    "check": "claims.registry",
    "margin_rows": "claims.margin_rows",
    "detect_separation": "claims.regression.api",
    "fewest_errors": "claims.fewest_errors.api",
    "record_activations": "network.recording",
    "shuffle_control": "control.api",
    "Separation": "claims.regression.result",
}

if TYPE_CHECKING:
    from certsep import audit as audit
    from certsep import experiments as experiments
    from certsep import testing as testing
    from certsep import theory as theory
    from certsep.claims.classifier.api import certify_classifier
    from certsep.claims.fewest_errors.api import fewest_errors
    from certsep.claims.joint.api import certify_joint
    from certsep.claims.margin_rows import margin_rows
    from certsep.claims.registry import check
    from certsep.claims.regression.api import detect_separation
    from certsep.claims.regression.result import Separation
    from certsep.control.api import shuffle_control
    from certsep.depth.api import certify_layers
    from certsep.estimator import MaxMarginClassifier as MaxMarginClassifier
    from certsep.network.recording import record_activations
else:

    def __getattr__(name: str) -> object:
        if name in _DEFERRED:
            return getattr(importlib.import_module(f"certsep.{_DEFERRED[name]}"), name)
        if name == "MaxMarginClassifier":  # unlisted, or ``import *`` would need scikit-learn
            return importlib.import_module("certsep.estimator").MaxMarginClassifier
        if name not in ("audit", "experiments", "testing", "theory"):
            raise AttributeError(f"module 'certsep' has no attribute {name!r}")
        return importlib.import_module(f"certsep.{name}")

    def __dir__() -> list[str]:
        return [*globals(), *_DEFERRED]
