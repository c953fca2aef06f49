"""Draw the README's picture. Run it from the top of the repository."""

import matplotlib.pyplot as plt

import certsep

iris = certsep.load_data("data/iris.csv", columns=["petal_length", "petal_width"])
# Text stays text, which keeps the file small, and a fixed salt makes it the same on every run.
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "certsep", "font.size": 9})
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 2.5), layout="constrained")
for axes, left_out, xlim, ylim in [
    (left, "virginica", (0.6, 5.4), (-0.1, 2.1)),
    (right, "setosa", (2.7, 7.5), (0.5, 2.7)),
]:
    X, y = iris.X[iris.y != left_out], iris.y[iris.y != left_out]
    certificate = certsep.certify(X, y)
    certificate.plot(X, y, ax=axes)
    title = (
        "Separable, with the widest margin"
        if certificate.separable
        else "Inseparable: the hulls meet"
    )
    axes.set(title=title, xlabel="petal length", ylabel="petal width", xlim=xlim, ylim=ylim)
    axes.set(box_aspect=None, aspect="equal", adjustable="box")
    axes.get_legend().set(loc="lower right", bbox_to_anchor=(1, 0), frame_on=True)
figure.savefig("docs/site/picture.svg", metadata={"Date": None, "Creator": None})
