"""The HTML report of answers at several depths."""

from certsep.claims.joint.tasks import JOINT
from certsep.report.depth import Profile
from certsep.report.depth_plot import DepthPlot
from certsep.report.layout import Part, Setting
from certsep.report.pages import each_in_full


def depth_page(profile: Profile, setting: Setting) -> bytes:
    """Report where the classes are separable: a plot, one row a layer, and then every answer."""
    title, *caveats, summary = profile.heading()
    parts = [
        Part(lines=[summary], cautions=caveats, figure=DepthPlot.of(profile)),
        Part(table=profile.overview()),
        Part("Every question", [Part(table=profile.grid())], notes=profile.legend()),
    ]
    if profile.batch.scheme != JOINT and (evidence := each_in_full(profile, setting)):
        parts.append(Part("The evidence at each layer", evidence))
    return setting.page(title, parts)
