"""The constructions and bounds of the papers. The names in ``__all__`` are public."""

from certsep.claims.cells.claim import CellClaim
from certsep.claims.cells.result import CellCertificate
from certsep.claims.cells.structure import Structure
from certsep.theory.quantity import Quantity
from certsep.theory.relu.bounds import (
    deterministic_margin_bound,
    dimension_free_layer_width,
    gaussian_layer_width,
    neuron_probability,
    projected_layer_width,
    projected_neuron_probability,
    projection_dimension,
    random_margin_bound,
    sphere_layer_width,
)
from certsep.theory.relu.ceiling import margin_ceiling
from certsep.theory.relu.cover import Cover, mutual_cover, verify_cover
from certsep.theory.relu.gaussian_width import estimate_gaussian_width, gaussian_width
from certsep.theory.relu.separator import ReluSeparator, cover_separator, relu_separator
from certsep.theory.sample import Geometry, geometry
from certsep.theory.sigmoid.classifier import SigmoidClassifier, sigmoid_classifier, sigmoid_network
from certsep.theory.sigmoid.samplers import random_structure, sample_structure
from certsep.theory.sigmoid.scales import sigmoid_scale

__all__ = [
    "CellCertificate",
    "CellClaim",
    "Cover",
    "Geometry",
    "Quantity",
    "ReluSeparator",
    "SigmoidClassifier",
    "Structure",
    "cover_separator",
    "deterministic_margin_bound",
    "dimension_free_layer_width",
    "estimate_gaussian_width",
    "gaussian_layer_width",
    "gaussian_width",
    "geometry",
    "margin_ceiling",
    "mutual_cover",
    "neuron_probability",
    "projected_layer_width",
    "projected_neuron_probability",
    "projection_dimension",
    "random_margin_bound",
    "random_structure",
    "relu_separator",
    "sample_structure",
    "sigmoid_classifier",
    "sigmoid_network",
    "sigmoid_scale",
    "sphere_layer_width",
    "verify_cover",
]
