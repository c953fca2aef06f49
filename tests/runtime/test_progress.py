"""Long work says what it is doing in a notebook, and nothing in a script."""

import io
import sys
import threading
from types import SimpleNamespace

import certsep
from certsep.runtime import progress
from certsep.runtime.deadline import SHOW, Deadline


class Cell(io.StringIO):
    def __init__(self):
        super().__init__()
        self.is_shown = threading.Event()

    def write(self, text):
        if "counting sheep" in text:
            self.is_shown.set()
        return super().write(text)


def in_shell(monkeypatch, **attributes):
    shell = SimpleNamespace(**attributes)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(sys, "stderr", cell := Cell())
    return cell


def test_a_notebook_shows_the_activity(monkeypatch):
    cell = in_shell(monkeypatch, kernel=object())

    @progress.shows_progress
    def work():
        Deadline().tick("counting sheep")
        return cell.is_shown.wait(60)

    assert work()
    assert SHOW.get() is None
    cell.truncate(0)
    certsep.certify([[0], [1]], [0, 1])
    assert "[00:" in cell.getvalue()


def test_a_shell_without_a_kernel_stays_silent(monkeypatch):
    cell = in_shell(monkeypatch)
    certsep.certify([[0], [1]], [0, 1])
    assert cell.getvalue() == ""
