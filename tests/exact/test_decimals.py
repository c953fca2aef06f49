"""The bulk reader of decimals agrees with the standard library, cell by cell."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from certsep.exact import decimals
from certsep.exact.assemble import divided, side_by_side
from certsep.exact.matrix import Matrix
from certsep.exact.numbers import DECIMAL
from certsep.tables.cells import TextCells

digits = st.text("0019", max_size=23)
numbers = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "-", "+", " "]),
    digits.filter(bool),
    st.just("") | digits.map(".{}".format),
    st.just("") | st.integers(-120, 120).map("e{:+03}".format),
)


def read(texts, *, binary=False):
    cells = TextCells.of(texts)
    assert not cells.non_numbers
    found = cells.numbers(np.arange(len(texts)), np.arange(1), lambda *_: "here", binary)
    return (found.values if binary else found.to_objects())[:, 0].tolist()


@given(st.lists(numbers, min_size=1, max_size=6))
def test_numbers_are_exact_or_rounded_once(texts):
    assert read(texts) == [Fraction(Decimal(text)) for text in texts]
    assert read(texts, binary=True) == list(map(float, texts))


def test_any_text_is_a_number_just_when_the_grammar_says_so():
    random = np.random.default_rng(0)
    texts = [
        "".join(row[: 1 + k % 6])
        for k, row in enumerate(random.choice([*"01.eE+- x"], (40_000, 6)))
    ]
    expected = [bool(DECIMAL.fullmatch(text.strip())) for text in texts]
    assert TextCells.of(texts).are_numbers(0).tolist() == expected


@pytest.mark.parametrize("centre", [2**53, 2**63, 10**18, 10**19, 2**64, 10**20, 10 * 2**64])
def test_the_edges_of_64_bits(centre):
    for value in range(centre - 1, centre + 2):
        texts = [str(value), f"-{value}", f"0.000{value}"]
        for part in (texts[:1], texts[1:2], texts):
            assert read(part) == list(map(Fraction, part))
            assert read(part, binary=True) == list(map(float, part))


@pytest.mark.parametrize("has_wide_floats", {False, decimals._HAS_WIDE_FLOATS})
def test_rounding_beside_the_midpoints_of_floats(has_wide_floats, monkeypatch):
    monkeypatch.setattr(decimals, "_HAS_WIDE_FLOATS", has_wide_floats)
    floats = np.exp(np.random.default_rng(1).uniform(-25, 60, 20_000))
    middles = [
        (Decimal(a) + Decimal(b)) / 2 for a, b in zip(floats, np.nextafter(floats, 0), strict=True)
    ]
    texts = [f"{middle:.18e}" for middle in middles] + ["4.9e-324", "2.4e-324", "1.797e308"]
    assert read(texts, binary=True) == list(map(float, texts))


def test_short_decimals_share_one_small_denominator():
    found = TextCells.of(["1.500000000000000000e+00", "-2.25", "3e2"]).numbers(
        np.arange(3), np.arange(1), lambda *_: "here", False
    )
    assert (found.values.dtype, found.denominator) == (np.int64, 100)


PARTS = [
    Matrix(np.array([[2**62], [-3]])),
    Matrix(np.array([[2**62], [7]]), 1000),
    Matrix(np.array([[2**64 - 1], [0]], dtype=np.uint64)),
    Matrix(np.uint8([[255], [1]]), 255),
    Matrix(np.float32([[0.1], [-1e30]])),
    Matrix(np.array([[2.0], [255.0]])),
    Matrix(np.array([[Fraction(1, 3)], [10**30]], dtype=object)),
]


@pytest.mark.parametrize("first", PARTS)
def test_joining_and_dividing_lose_nothing(first):
    for second in PARTS:
        expected = np.hstack([first.to_objects(), second.to_objects()])
        assert side_by_side([first, second]).to_objects().tolist() == expected.tolist()
    for divisor in (Fraction(255), Fraction(255, 2), Fraction(1, 8)):
        expected = first.to_objects() / divisor
        assert divided(first, divisor).to_objects().tolist() == expected.tolist()
