"""Prove whether labelled points are linearly separable, and find the exact maximum margin.

The names in ``__all__`` are the public interface. Everything in the submodules is private.
"""

from certsep.certificate import Certificate, Claim, Margin
from certsep.errors import CertsepError, InputError, InvalidCertificateError, UndecidedError
from certsep.io.data import load_data
from certsep.io.dataset import Dataset
from certsep.network import Network
from certsep.prove.api import certify, certify_sets, check

__version__ = "0.1.0"

__all__ = [
    "Certificate",
    "CertsepError",
    "Claim",
    "Dataset",
    "InputError",
    "InvalidCertificateError",
    "Margin",
    "Network",
    "UndecidedError",
    "certify",
    "certify_sets",
    "check",
    "load_data",
]
