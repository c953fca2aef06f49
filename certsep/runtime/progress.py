"""The line that says what a long run is doing, on a terminal or in a notebook."""

import contextlib
import functools
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

from certsep.runtime.deadline import SHOW

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_DELAY = 1.0  # seconds, within which nothing is shown


@contextlib.contextmanager
def progress_line() -> Iterator[None]:
    """Show on stderr the time, and the activity that any deadline reports in this block."""
    from tqdm import tqdm

    done = threading.Event()
    # tqdm would show nothing on a terminal that reports no size.
    width, height = shutil.get_terminal_size()
    layout = "[{elapsed}] {desc}"
    with tqdm(
        bar_format=layout, ncols=width - 1, nrows=height, delay=_DELAY, leave=False, miniters=0
    ) as line:

        def keep_time() -> None:
            while not done.wait(0.2):
                line.update(0)

        clock = threading.Thread(target=keep_time, daemon=True)
        clock.start()
        token = SHOW.set(lambda activity: line.set_description_str(activity, refresh=False))
        try:
            yield
        finally:
            SHOW.reset(token)
            done.set()
            clock.join()


def shows_progress(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Give a public function a progress line in a notebook. In a script it stays silent."""

    @functools.wraps(function)
    def watched(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        is_wanted = SHOW.get() is None and _is_in_notebook()
        with progress_line() if is_wanted else contextlib.nullcontext():
            return function(*arguments, **options)

    return watched


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
