"""The entry point, which turns every outcome into an exit code."""

import importlib
from collections.abc import Sequence
from typing import Any

import click

from certsep.cli import console
from certsep.cli.console import Exit
from certsep.errors import InputError, UndecidedError
from certsep.runtime.text import Caller, called_as

# Each verb is the function of that name in the module of that name.
_VERBS = {
    "audit": "Hold the theorems against data, or hunt for counterexamples.",
    "certify": "Prove classes separable or inseparable.",
    "check": "Confirm a certificate against its data.",
    "construct": "Build a network that separates the classes.",
    "detect": "Prove whether a regression is separated, and say why.",
    "errors": "Prove how few rows a plane can get wrong, and list the suspects.",
    "export": "Write the problem for the standalone checker, or a checker for it.",
    "sweep": "Measure how often random networks separate.",
}


class _LazyGroup(click.Group):
    """Imports only the verb that runs, since some need SciPy or the theory."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        if name is None:
            return None, None, rest
        verb = getattr(importlib.import_module(f"certsep.cli.{name}"), name)
        ctx.with_resource(called_as(Caller(is_command=True, takes=_keywords(verb))))
        return name, verb, rest


def _keywords(verb: click.Command) -> set[str]:
    """Return the flags of a verb and of the verbs below it, written as keywords."""
    flags = (flag for each in verb.params for flag in each.opts if flag.startswith("--"))
    below = verb.commands.values() if isinstance(verb, click.Group) else ()
    return {flag[2:].replace("-", "_") for flag in flags}.union(*map(_keywords, below))


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, summary in _VERBS.items()],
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
        code, message = Exit.BAD_INPUT, f"error: {error.format_message()}"
    except InputError as error:
        code, message = Exit.BAD_INPUT, f"error: {error}"
    except (click.Abort, KeyboardInterrupt):
        code, message = Exit.INTERRUPTED, "interrupted"
    except UndecidedError as error:
        code, message = Exit.UNDECIDED, f"undecided: {error}"
    except MemoryError:
        code, message = Exit.UNDECIDED, "undecided: out of memory"
    except Exception as error:
        code = Exit.INTERNAL
        message = f"internal error, please report it: {type(error).__name__}: {error}"
    console.notice(message)
    return code
