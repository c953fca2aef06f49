"""The cautions that go with a verdict, and the HTML pages."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from grids import LAYERS, results, save_network
from helpers import run

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.mark.parametrize(
    ("positive", "flags", "expected"),
    [
        ("1.1", [], ["rounding"]),
        ("1.3", [], []),
        ("1.1", ["--numbers", "binary"], []),
        ("1.0000000000000002", ["--numbers", "binary"], ["rounding"]),
    ],
)
def test_a_margin_as_small_as_the_rounding(positive, flags, expected):
    Path("a.csv").write_text(f"0.3,a\n0.7,a\n1.0,a\n{positive},b\n1.7,b\n1.9,b\n")
    assert results("a.csv", *flags)[0]["cautions"] == expected


def test_few_points_for_their_dimension():
    X = np.random.default_rng(0).integers(-99, 99, (8, 3))
    np.savez("few.npz", X=np.c_[X, X], y=X[:, 0] > 0)
    assert "8 points in 3 dimensions" in (out := run("certify", "few.npz").out)
    assert "classes of 3 and 5, shuffled labels would be separable too, about 40% of" in out
    np.savez("enough.npz", X=np.c_[X[:, :2], X[:, :2]], y=X[:, 0] > 0)
    assert results("enough.npz")[0]["cautions"] == []


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "\n"

    def places(self, kind):
        return [
            float(own["cx"]) for _, own in self.elements if "cx" in own and kind in own["class"]
        ]


def test_the_report_draws_the_support_on_the_margin():
    [found] = results("data/iris.csv", "--classes", "setosa", "virginica", "--report", "r.html")
    page = Page("r.html")
    [band] = (own for tag, own in page.elements if tag == "rect")
    edges = float(band["x"]), float(band["x"]) + float(band["width"])
    assert (max(page.places("negative")), min(page.places("positive"))) == pytest.approx(edges)
    assert sorted(set(page.places("marked"))) == pytest.approx(edges)
    assert (len(page.places("marked")), len(page.places(""))) == (len(found["rows"]), 100)
    for command in re.findall("^certsep (.*)", page.text, re.M):
        result = run(*command.split())
    assert result.out.startswith("Confirmed")


def test_the_report_of_a_grid_lists_the_conflicting_rows():
    save_network()
    found = results(*LAYERS, "--report", "r.html")
    text = Page("r.html").text
    assert "Layer 2" in text
    assert all(f"line {line} of data/rings.csv" in text for line in found[0]["lines"])


@pytest.mark.parametrize("verb", ["certify", "detect"])
def test_users_text_stays_text(verb):
    evil = "<script src=x>&amp;</script>"
    rows = [
        f"{evil},n,class",
        f"{evil},1,<b>",
        f"{evil},2,<b>",
        "<i>,1,<b>",
        "<i>,1,<u>",
        "<i>,2,<u>",
    ]
    Path("<img>.csv").write_text("\n".join(rows))
    assert run(verb, "<img>.csv", "--header", "--report", "r.html").code == 0
    page = Page("r.html")
    assert evil in page.text
    assert not {tag for tag, _ in page.elements} & {"script", "b", "i", "u", "img", "link"}
