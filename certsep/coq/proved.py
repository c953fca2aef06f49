"""The Coq sources, and which of the audit's statements they prove for all inputs."""

from importlib import resources

# Each needs only those before it.
SOURCES = ("Statements", "Kernel", "Claims", "Examples", "Relu", "Sigmoid")

# From a statement of the audit to the theorem that proves it. All others are only argued.
MACHINE_CHECKED = {
    "closed_form_neurons": "closed_form_meets_algorithm_1",
    "readout_margin": "theorem_2_3",
    "sigmoid_error": "theorem_2_1",
    "sigmoid_argmax": "one_hot_scale",
}


def source(name: str) -> str:
    """Return the text of one of `SOURCES`."""
    return (resources.files("certsep.coq") / f"{name}.v").read_text("utf-8")
