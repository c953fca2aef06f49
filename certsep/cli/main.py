"""The entry point, which turns every outcome into an exit code."""

from __future__ import annotations

from collections.abc import Sequence

import click

from certsep.cli import console
from certsep.cli.audit import audit
from certsep.cli.certify import certify
from certsep.cli.check import check
from certsep.cli.console import Exit
from certsep.cli.construct_relu import relu
from certsep.cli.construct_sigmoid import sigmoid
from certsep.cli.detect import detect
from certsep.cli.export import export
from certsep.cli.sweep import sweep
from certsep.errors import InputError, UndecidedError


@click.group(commands=[relu, sigmoid], short_help="Build a network that separates the classes.")
def construct() -> None:
    """Build a network that separates the classes, and prove that it does."""


@click.group(
    commands=[certify, check, export, detect, construct, audit, sweep],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="certsep", prog_name="certsep")
def cli() -> None:
    """Prove whether labelled points are linearly separable, and find the exact margin.

    \b
    Exit codes:
      0  proved, either way
      1  certificate rejected, --expect unmet, or a bound violated
      2  bad input
      3  undecided within a limit on time or precision
      4  internal error
    """  # noqa: D301


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    try:
        return int(cli.main(arguments, prog_name="certsep", standalone_mode=False, obj=arguments))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Exit.BAD_INPUT
    except click.ClickException as error:
        console.notice(f"error: {error.format_message()}")
        return Exit.BAD_INPUT
    except InputError as error:
        console.notice(f"error: {error}")
        return Exit.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        console.notice("interrupted")
        return Exit.INTERRUPTED
    except UndecidedError as error:
        console.notice(f"undecided: {error}")
        return Exit.UNDECIDED
    except MemoryError:
        console.notice("undecided: out of memory")
        return Exit.UNDECIDED
    except Exception as error:
        console.notice(f"internal error, please report it: {type(error).__name__}: {error}")
        return Exit.INTERNAL
