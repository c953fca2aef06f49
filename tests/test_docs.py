"""The examples in the README and the manual give what they show, and exit as they show."""

import doctest
import re
import shlex
import shutil

import pytest
from helpers import ROOT, python, run

import certsep
from certsep import checker
from certsep.cli.main import cli
from certsep.runtime import limits

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# A command, what it prints, and its exit code if a following `echo $?` shows one.
EXAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=name_of)


@pytest.mark.usefixtures("workspace")
@pages_with("pycon")
def test_python_examples(page):
    test = doctest.DocTestParser().get_doctest(blocks(page, "pycon"), {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed == 0


@pytest.mark.usefixtures("workspace")
@pages_with("console")
def test_shell_examples(page):
    shutil.copy(checker.__file__, "checker.py")
    for command, shown, code in EXAMPLE.findall(blocks(page, "console")):
        program, *arguments = shlex.split(command)
        result = {"certsep": run, "python": python}[program](*arguments)
        output = result.err + result.out
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), output
        assert result.code == int(code or 0), command


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
        assert (page.parent / target).exists()


def test_every_limit_and_public_name_is_documented():
    of_models = {"MAX_WIDTH", "MAX_TENSOR_CELLS", "MAX_CONNECTIONS", "MAX_PRODUCTS"}
    for name in (name for name in vars(limits) if name.startswith("MAX_")):
        page = "coq" if "COQ" in name else "networks" if name in of_models else "limits"
        assert f"{getattr(limits, name):,}" in (ROOT / f"docs/{page}.md").read_text("utf-8"), name
    assert checker.MAX_HEX_DIGITS == limits.MAX_HEX_DIGITS
    assert checker.MAX_CERTIFICATE_BYTES == limits.MAX_FILE_BYTES
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for module in (certsep, certsep.theory, certsep.audit, certsep.testing, certsep.experiments):
        assert [name for name in module.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_every_verb_is_in_the_readme_and_the_reference():
    readme = (ROOT / "README.md").read_text("utf-8")
    reference = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    assert [verb for verb in cli.commands if f"| `{verb}` |" not in readme] == []
    assert sorted(re.findall(r":command: (\w+)", reference)) == sorted(cli.commands)
