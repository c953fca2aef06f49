"""The Coq sources, and which of the audit's statements they prove for all inputs."""

from importlib import resources

# Each needs only those before it.
SOURCES = ("Statements", "Kernel", "Claims", "Examples", "Relu", "Sigmoid")

# From the name of a row or a hunt of the audit to the theorem that proves it for all inputs.
MACHINE_CHECKED = {
    "Claim A.4": "theorem_2_3",
    "Claim A.5": "theorem_2_3",
    "Theorem 2.3": "theorem_2_3",
    "Closed form (certsep)": "closed_form_meets_algorithm_1",
    "Min-Chung 2.1": "theorem_2_1",
    "Min-Chung 2.1, one-hot (certsep)": "one_hot_scale",
    "One-hot scale (certsep)": "one_hot_scale",
}


def source(name: str) -> str:
    """Return the text of one of `SOURCES`."""
    return (resources.files("certsep.coq") / f"{name}.v").read_text("utf-8")
