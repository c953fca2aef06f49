"""``certsep sweep``: measure how often random networks separate."""

import os
from typing import Any

import click

from certsep.claims.envelope import proof_of
from certsep.claims.separability.words import certificate_record, describe_certificate
from certsep.cli import console
from certsep.cli.console import Exit
from certsep.cli.inputs import Inputs
from certsep.cli.options import (
    executor_for,
    executor_options,
    json_option,
    one_of,
    option,
    refuse_options,
)
from certsep.cli.source import Source, with_source
from certsep.errors import InputError
from certsep.exact.arguments import whole
from certsep.experiments.experiment import Experiment
from certsep.experiments.rates import describe_rates
from certsep.experiments.sweeps import Sweep
from certsep.experiments.widths import WidthOptions, all_widths, describe_widths
from certsep.report.quantities import fields_record
from certsep.report.sweeps import as_csv, plot_format, plot_rates, rate_record
from certsep.theory.sample import Sample, Scales


@click.command()
@with_source
@option("--widths N,N,...", "The neurons in each layer.")
@option(
    "--max-biases B,B,...", "The reach of the first layer's biases.  [default: the data's radius]"
)
@option("--depths K,K,...", "The numbers of layers.", "1")
@one_of("--weights", ["gaussian", "sphere"], "The law of each neuron's weights.", "gaussian")
@one_of("--biases", ["symmetric", "positive"], "Uniform on [-B, B], or on [0, 2B].", "symmetric")
@option("--second-bias paper|same|B", "The reach of later layers' biases.", "paper")
@option("--trials N", "How many networks of each kind to draw.", 1000)
@option("--seed N", "With a trial's number, it decides the network.", 0)
@option("--confidence P", "Of the intervals.", "0.95")
@option("--margins", "Prove each margin too, and set them beside the paper's M.", default=False)
@option("--time-limit SECONDS", "Count a trial as undecided after this long.", type=float)
@executor_options
@option("-o --output FILE", "Append each trial to this CSV file, and resume from it.")
@option("--plot FILE", "Draw the rates in this .png, .svg or .pdf file.")
@option("--csv", "Print the result as CSV.")
@option("--replay TRIAL", "Prove this one trial again, instead of sweeping.", type=int)
@option("--save-network NET", "With --replay, save its network.")
@option("--certificate CERT", "With --replay, save its certificate.")
@option("--how-wide", "Find how wide one layer must be, instead of sweeping.")
@option("--eta P", "With --how-wide, the probability of failure.", "0.1")
@option("--max-width N", "With --how-wide, the widest to try.", 1024)
@json_option
def sweep(source: Source, as_json: bool, **how: Any) -> int:
    """Measure how often random ReLU networks make the two classes in DATA linearly separable.

    Every trial ends in a verified certificate, one way or the other.
    """
    _require_fitting(source, as_json, how)
    inputs = Inputs.read(source)
    experiment = Experiment.of(inputs.pair(), how["seed"], how["margins"], how["time_limit"])
    if how["how_wide"]:
        return _how_wide(inputs, experiment, as_json, how)
    biases = how["max_biases"].split(",") if how["max_biases"] is not None else [None]
    shared = how["weights"], how["biases"], how["second_bias"]
    widths, depths = _integers("widths", how["widths"]), _integers("depths", how["depths"])
    plan = Sweep(experiment, (depths, biases, widths), shared, how["trials"], how["confidence"])
    inputs.announce()
    if how["replay"] is None:
        return _sweep(plan, as_json, how)
    return _replay(inputs, plan, as_json, how)


def _require_fitting(source: Source, as_json: bool, how: dict[str, Any]) -> None:
    if source.network is not None:
        raise InputError("a sweep draws its own networks, so there is no --network")
    if how["how_wide"]:
        unused = "widths depths biases second_bias margins time_limit output plot replay"
        refuse_options(unused.split(), "does not go with --how-wide")
    else:
        refuse_options(["eta", "max_width"], "needs --how-wide")
        if how["widths"] is None:
            raise InputError("give --widths, such as --widths 20,40,60, or --how-wide")
    if how["replay"] is None:
        refuse_options(["save_network", "certificate"], "needs --replay")
    else:
        unused = "output plot csv jobs scheduler time_limit"
        refuse_options(unused.split(), "does not go with --replay")
    if as_json:
        refuse_options(["csv"], "does not go with --json")
    if how["plot"] is not None:
        plot_format(how["plot"])
    if (how["output"] or "").lower().endswith(".json"):
        raise InputError("-o is a CSV file of the trials; --json prints the totals as JSON")
    source.require_outputs([how["output"], how["plot"], how["save_network"], how["certificate"]])


def _integers(name: str, listed: str) -> list[int]:
    try:
        return [int(each) for each in listed.split(",")]
    except ValueError:
        raise InputError(f"--{name} must be integers with commas between, not {listed!r}") from None


def _sweep(plan: Sweep, as_json: bool, how: dict[str, Any]) -> int:
    output = how["output"]
    is_resumed = output is not None and os.path.exists(output)
    with executor_for(how["jobs"], how["scheduler"]) as executor, console.progress() as deadline:
        rates = plan.run(executor, output, deadline)
    if output is not None:
        console.notice(f"{'Resumed from' if is_resumed else 'Saved the trials to'} {output}")
    if how["plot"] is not None:
        plot_rates(rates, how["plot"])
        console.notice(f"Saved the plot to {how['plot']}")
    rows = list(map(rate_record, rates))
    record = {"seed": plan.experiment.seed, "confidence": plan.confidence, "rates": rows}
    console.answer(as_csv(rows) if how["csv"] else describe_rates(rates), record, as_json)
    return Exit.UNDECIDED if any(rate.undecided for rate in rates) else Exit.PROVED


def _replay(inputs: Inputs, plan: Sweep, as_json: bool, how: dict[str, Any]) -> int:
    if len(plan.laws) > 1:
        raise InputError("--replay needs one width, one bias and one depth")
    network = plan.experiment.network(plan.laws[0], whole("replay", how["replay"], 0))
    with console.killable():
        certificate = plan.experiment.certify(network, notes=inputs.source.notes())
    for made, path in ((network, how["save_network"]), (certificate, how["certificate"])):
        if path is not None:
            made.save(path)
            console.notice(f"Saved {path}")
    record = {"results": [certificate_record(proof_of(certificate))]}
    console.answer(describe_certificate(proof_of(certificate), inputs.name_rows), record, as_json)
    return Exit.PROVED


def _how_wide(inputs: Inputs, experiment: Experiment, as_json: bool, how: dict[str, Any]) -> int:
    given = (how[name] for name in ("weights", "max_biases", "trials", "confidence", "max_width"))
    options = WidthOptions(how["eta"], 48, *given)
    problem, _, name_rows = inputs.chosen()
    inputs.announce()
    with executor_for(how["jobs"], how["scheduler"]) as executor, console.progress() as deadline:
        sample = Sample.of(problem, name_rows, deadline)
        widths = all_widths(sample, Scales.of(sample.geometry), options, experiment, executor)
    words = as_csv([vars(each) for each in widths]) if how["csv"] else describe_widths(widths)
    console.answer(words, {"widths": list(map(fields_record, widths))}, as_json)
    return Exit.PROVED
