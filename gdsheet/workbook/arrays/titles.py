"""What a layered model's matrices are called on the sheets."""

from collections.abc import Sequence

from gdsheet.algebra.arrays import Tensor
from gdsheet.algebra.expression import Equation, Kind, Sym
from gdsheet.program.network import Stage
from gdsheet.program.network.footprint import Footprint, footprint, in_a_line
from gdsheet.program.network.notation import array_text, as_matrices
from gdsheet.report.wording import layer_name
from gdsheet.workbook.arrays.shelves import FOR_NUMBERS, FOR_PIXELS
from gdsheet.workbook.styles import Role
from gdsheet.workbook.words import ROLES, Words

_COLUMNS = {
    Kind.SHIFT: "top",
    Kind.VALUE: "total",
    Kind.PREDICTION: "prediction",
    Kind.DATA: "actual",
    Kind.RESIDUAL: "residual",
    Kind.LOGARITHM: "logarithm",
    Kind.ROW_LOSS: "loss",
    Kind.DELTA: "delta",
    Kind.ROW_MEASURE: "counted",
}


class Titles:
    """With `formulas`, a title also says how its matrix is worked out."""

    def __init__(self, words: Words, *, formulas: bool = False) -> None:
        self.words, self.say, self._formulas = words, words.say, formulas
        self.grain = FOR_PIXELS if words.problem.settings.image else FOR_NUMBERS

    def layer(self, stages: Sequence[Stage]) -> str:
        parts = []
        for stage in stages:
            parts.append(layer_name(stage, self.say))
            if self._formulas:
                parts.append(self.say(f"layer.{stage.name}.idea"))
        return "   ".join(parts)

    def weights(self, group: Sequence[Tensor]) -> str:
        return f"{self._role(group[0])} {', '.join(map(array_text, group))}"

    def given(self, tensor: Tensor, layer: int) -> str:
        return f"{self._role(tensor) if layer == 1 else self.say('array.inputs')} {array_text(tensor)}"

    def of(self, equation: Equation) -> str:
        symbol = equation.symbol
        if not isinstance(symbol, Tensor):
            return self.say(f"bands.column.{_COLUMNS[symbol.kind]}")
        title = (
            array_text(symbol)
            if symbol.kind == Kind.DELTA and symbol.owner != "mean"
            else f"{self._role(symbol)} {array_text(symbol)}"
        )
        shown = as_matrices(equation) if self._formulas or symbol.owner == "activation" else None
        return f"{title} = {array_text(shown)}" if shown else title

    def _role(self, tensor: Tensor) -> str:
        return self.say(f"array.{tensor.owner}")

    def role(self, symbol: Sym) -> Role:
        if symbol.owner in ("next_word", "counted"):
            return Role.DATA
        return Role.GRADIENT if symbol.owner == "winner" else ROLES[symbol.kind]

    def footprint(self, symbol: Sym) -> Footprint:
        if isinstance(symbol, Tensor):
            shape = footprint(symbol, self.say("bands.filter", number="{}"))
            return (
                shape._replace(headings={0: "b"}) if symbol.owner == "bias" and not shape.headings else shape
            )
        if symbol.kind == Kind.LOGARITHM and symbol.owner:
            return in_a_line(["1 − p" if symbol.owner == "no" else "p"])
        is_one_of_several = len(self.words.problem.model.targets) > 1 and symbol.kind not in (
            Kind.SHIFT,
            Kind.VALUE,
        )
        return in_a_line([symbol.name.rpartition("=")[2] if is_one_of_several else ""])
