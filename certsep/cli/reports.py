"""What an HTML report says about the command's files, and saving it."""

import shlex
import sys

import click

from certsep.cli import console
from certsep.cli.inputs import Inputs
from certsep.cli.options import option
from certsep.report.layout import Setting
from certsep.runtime.files import write_bytes
from certsep.tables.dataset import details_of
from certsep.tables.lazy import Mapped

report_option = option("--report PAGE", "Write a self-contained HTML report.")


def setting_of(inputs: Inputs, output: str | None, *more_facts: str) -> Setting:
    """Gather how the files were read, and the commands that confirm this run."""
    network = ["--network", inputs.source.network] if inputs.source.network else []
    labels = ["--labels", inputs.source.labels] if inputs.source.labels else []
    files = [*inputs.source.paths, *labels, *network]
    commands = [["certsep", "check", output or "cert.json", *files]]
    if output is None:  # so a certificate must be made first
        typed = click.get_current_context().find_root().obj or sys.argv[1:]
        commands.insert(0, ["certsep", *typed, "-o", "cert.json"])
    facts, origins = [*inputs.facts, *more_facts], details_of(inputs.tables[0]).origins
    columns = Mapped(lambda at: origins[at].name, range(len(origins)))
    return Setting(
        facts, columns, inputs.name_rows, list(map(shlex.join, commands)), inputs.qualified
    )


def save_report(page: bytes, path: str) -> None:
    """Write the page, and say so."""
    write_bytes(path, page)
    console.notice(f"Saved the report to {path}")
