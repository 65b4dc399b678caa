"""How good the model is at the current step."""

from gdsheet.page.context import Page
from gdsheet.page.scripts.script import Json, Script
from gdsheet.page.views.view import Place, View
from gdsheet.program.measures import Measure
from gdsheet.program.recipe import FIT_LOSS, LOSS
from gdsheet.report.wording import baseline_key, measure_meaning


def baseline_name(page: Page) -> str:
    return page.catalogue(baseline_key(page.problem)) if page.problem.measures else ""


class Readings(View):
    module = "readings"
    place = Place.READINGS

    def describe(self, script: Script) -> Json:
        page, measures = self.page, self.page.problem.measures
        wanted = [LOSS, FIT_LOSS, *(s for each in measures for s in (each.symbol, each.baseline))]

        def described(measure: Measure) -> Json:
            return {
                "name": measure.name,
                "label": page.catalogue(f"measure.{measure.name}.name"),
                "meaning": measure_meaning(measure, page.problem, page.catalogue),
                "slot": script.slot(measure.symbol),
                "baseline": script.slot(measure.baseline),
                "share": measure.is_share,
            }

        return {
            "measures": list(map(described, measures)),
            "baseline": baseline_name(page),
            "equations": self.by_variant(lambda each: script.needed(each.problem, wanted)),
        }
