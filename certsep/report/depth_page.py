"""The HTML report of answers at several depths."""

from certsep.claims.joint.tasks import JOINT
from certsep.report.depth import Profile
from certsep.report.depth_plot import caption_of, draw_profile
from certsep.report.markup import tag
from certsep.report.pages import Setting, each_in_full, verdict_table
from certsep.runtime.text import by_position, count, listing


def depth_page(profile: Profile, setting: Setting) -> bytes:
    """Report where the classes are separable: a plot, one row a layer, and then every answer."""
    title, *caveats, summary = profile.heading()
    parts = [tag("p", line, class_="caution") for line in caveats]
    parts += [tag("p", summary), draw_profile(profile)]
    parts += [tag("p", caption_of(profile), class_="faint"), verdict_table(*profile.overview())]
    parts.append(tag("details", tag("summary", "Every question"), verdict_table(*profile.grid())))
    parts += [tag("p", line, class_="faint") for line in profile.legend()]
    if profile.batch.scheme != JOINT and (evidence := each_in_full(profile, setting)):
        parts.append(tag("details", tag("summary", "The evidence at each layer"), *evidence))
    return setting.page(title, parts)


def plain_setting(profile: Profile) -> Setting:
    """Describe data that was given in Python."""
    batch = profile.batch
    points = batch.problem.points
    facts = [f"{count(points.n_rows, 'row')}, with the labels {batch.problem.listing()}."]
    if batch.stored:
        widths = [f"{name} ({table.n_columns:,})" for name, table in batch.stored.items()]
        facts.append(f"Stored activations, with their numbers of columns: {listing(widths, 100)}.")
        command = "certsep.check(result[layer][task], activations[layer], y)"
    else:
        layers = [repr(layer)[1:-1].replace(",", "") for layer in batch.network.layers]
        facts.append(f"A network on {count(points.n_columns, 'input')}: {listing(layers, 100)}.")
        command = "certsep.check(result[layer][task], X, y, network[:layer])"
    widest = max(table.n_columns for table in [points, *batch.stored.values()])
    return Setting(facts, range(widest), by_position, [command])
