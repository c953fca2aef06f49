"""The constructions and bounds of the papers. The names in ``__all__`` are public."""

from certsep.cell_certificate import CellCertificate, CellClaim
from certsep.structure import Structure
from certsep.theory.bounds import (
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
from certsep.theory.cover import Cover, mutual_cover, verify_cover
from certsep.theory.quantity import Quantity
from certsep.theory.relu import ReluSeparator, cover_separator, relu_separator
from certsep.theory.sample import Geometry, geometry
from certsep.theory.samplers import random_structure, sample_structure
from certsep.theory.scales import sigmoid_scale
from certsep.theory.sigmoid import SigmoidClassifier, sigmoid_classifier, sigmoid_network
from certsep.theory.spread import estimate_gaussian_width, gaussian_width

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
