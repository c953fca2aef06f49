"""The constructions and bounds of the papers. The names in ``__all__`` are public."""

from certsep.theory.bounds import (
    deterministic_margin_bound,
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
from certsep.theory.spread import estimate_gaussian_width, gaussian_width

__all__ = [
    "Cover",
    "Geometry",
    "Quantity",
    "ReluSeparator",
    "cover_separator",
    "deterministic_margin_bound",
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
    "relu_separator",
    "sphere_layer_width",
    "verify_cover",
]
