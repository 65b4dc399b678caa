"""How good the model is at the current step."""

from gdsheet.page.script import Json, Script
from gdsheet.page.views.view import Place, View
from gdsheet.program.measures import ACCURACY
from gdsheet.program.recipe import LOSS


class Readings(View):
    module = "readings"
    place = Place.READINGS

    def describe(self, script: Script) -> Json:
        page = self.page
        measures = {"loss": LOSS, **({"accuracy": ACCURACY.symbol} if page.problem.classes else {})}
        return {
            "measures": [
                {
                    "name": name,
                    "label": page.say(f"reading.{name}"),
                    "slot": script.slot(symbol),
                    "share": symbol == ACCURACY.symbol,
                }
                for name, symbol in measures.items()
            ],
            "equations": self.by_variant(lambda each: script.needed(each.problem, measures.values())),
        }
