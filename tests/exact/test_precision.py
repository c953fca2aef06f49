"""Arb's precision is shared by all threads, and is left as it was found."""

import threading

from flint import ctx
from helpers import ROOT

from certsep.exact.precision import working_precision


def test_a_second_thread_waits_and_the_precision_is_restored():
    before, seen = ctx.prec, []

    def work():
        with working_precision(100):
            seen.append(ctx.prec)

    with working_precision(500):
        (other := threading.Thread(target=work)).start()
        other.join(0.05)
        assert (seen, ctx.prec) == ([], 500)
    other.join()
    assert (seen, ctx.prec) == ([100], before)


def test_the_callers_own_precision_is_never_lowered():
    with ctx.workprec(300), working_precision(64):
        assert ctx.prec == 300


def test_nothing_else_sets_the_precision():
    found = [p.name for p in ROOT.glob("certsep/**/*.py") if "workprec" in p.read_text("utf-8")]
    assert found == ["precision.py"]
