"""The same question for shuffled labels, in Python and in the command."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from grids import results
from helpers import run
from matplotlib.figure import Figure

import certsep
from certsep import InputError, UndecidedError, shuffle_control
from certsep.claims.margin import Margin, Partial
from certsep.control import api

pytestmark = pytest.mark.usefixtures("workspace")

NOISE, Y = np.random.default_rng(0).normal(size=(18, 30)), np.arange(18) % 2
SIGNAL = NOISE + Y[:, None]


def shuffled(y, seed, number):
    return np.random.default_rng([seed, number]).permutation(y)


@pytest.mark.parametrize("options", [{}, {"norm": 1}, {"fit_intercept": False}])
def test_each_margin_is_that_of_a_permutation_and_the_p_value_counts_them(options):
    control = shuffle_control(NOISE, Y, 9, 3, margin="exact", **options)
    margins = [certsep.certify(NOISE, shuffled(Y, 3, k), **options).margin for k in range(9)]
    assert list(control.margins) == margins
    assert control.certificate == certsep.certify(NOISE, Y, **options)
    wider = sum(each.lower_squared >= control.margin.lower_squared for each in margins)
    assert (control.separable, control.shuffles, control.p_value) == (9, 9, (1 + wider) / 10)


def test_real_labels_stand_out_although_all_are_separable():
    control = shuffle_control(SIGNAL, Y, 19)
    assert (control.separable, control.p_value) == (19, 0.05)
    assert "wider than that of every shuffle: p = 0.05" in str(control)
    assert pickle.loads(pickle.dumps(control)) == control
    frame = control.to_frame()
    assert frame.margin.tolist() == list(map(float, [control.margin, *control.margins]))
    others, real = control.plot(ax=Figure().subplots()).collections
    assert 10 ** real.get_offsets()[0, 0] == pytest.approx(frame.margin[0])
    assert len(others.get_offsets()) == 19
    control.report("page")
    assert Path("page").read_text("utf-8").count("<circle") == 20


def test_ties_and_inseparable_labels_are_no_evidence():
    assert shuffle_control(np.eye(6), Y[:6], 9).p_value == 1
    control = shuffle_control([[0], [1], [2], [3]], [0, 1, 0, 1], 9)
    assert (control.margin, control.p_value) == (None, 1)
    assert control.separable == 9 - control.margins.count(None) > 0


def test_many_classes_are_asked_jointly_after_any_network_on_any_executor():
    y, network = np.arange(18) % 3, certsep.Network.dense([(np.eye(30), np.zeros(30))])
    with ThreadPoolExecutor(2) as executor:
        control = shuffle_control(NOISE, y, 3, network=network, margin="exact", executor=executor)
    expected = [certsep.certify_joint(NOISE, shuffled(y, 0, k), network=network) for k in range(3)]
    assert list(control.margins) == [each.margin for each in expected]


@pytest.mark.parametrize(
    ("bounds", "p"), [(None, 1), (Margin(0, 99, 2), 1), (Margin(0, 1, 2), 0.25)]
)
def test_an_undecided_shuffle_counts_against_the_real_labels_unless_bounded(monkeypatch, bounds, p):
    def cut_short(*_):
        raise UndecidedError("the time limit was reached", Partial(bounds))

    monkeypatch.setattr(api.pairs, "prove", cut_short)
    control = shuffle_control(SIGNAL, Y, 3)
    assert (control.undecided, control.separable, control.p_value) == (3, 0, p)
    assert control.margins == (None,) * 3
    np.savez("a.npz", X=SIGNAL, y=Y)
    command = run("certify", "a.npz", "--control", "3")
    assert (command.code, "0 of 3 separable; 3 undecided" in command.out) == (3, True)


def test_bad_options_are_refused():
    for options in ({"shuffles": 0}, {"shuffles": 2.5}, {"shuffles": 10**9}, {"seed": -1}):
        with pytest.raises(InputError, match=f"^{next(iter(options))} "):
            shuffle_control(NOISE, Y, **options)
    with pytest.raises(UndecidedError, match="for the real labels"):
        shuffle_control(NOISE, Y, time_limit=0)
    for flags, cause in (
        (["--control", "0"], "--control must be"),
        (["--seed", "1"], "--seed needs --control"),
        (["--control", "1", "--classifier", "none.npz"], "--control does not go with"),
    ):
        command = run("certify", "data/iris.csv", *flags)
        assert (command.code, cause in command.err) == (2, True)


@pytest.mark.parametrize(("y", "flags"), [(Y, []), (np.arange(18) % 3, ["--scheme", "joint"])])
def test_the_command_gives_the_same_control(y, flags):
    np.savez("a.npz", X=SIGNAL, y=y)
    control, flags = shuffle_control(SIGNAL, y, 4, 7), [*flags, "--control", "4", "--seed", "7"]
    record = results("a.npz", *flags)[0]["control"]
    assert [each["decimal"] for each in record["margins"]] == list(map(str, control.margins))
    assert (record["p_value"], record["separable"]) == (control.p_value, control.separable)
    out = run("certify", "a.npz", *flags, "--report", "page").out
    for line in str(control).split("\n")[1:]:
        assert line in out
        assert line in Path("page").read_text("utf-8")


def test_each_question_of_a_grid_has_its_own_control():
    found = results("data/iris.csv", "--control", "4", "--report", "page")
    assert [each["control"]["p_value"] for each in found] == [0.2, 0.2, 1]
    assert Path("page").read_text("utf-8").count("<td>0 of 4</td>") == 3
