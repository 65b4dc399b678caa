"""Arrays as MathML: whole, in matrix notation, or an item with its indices."""

from gdsheet.algebra.arrays import Tensor, parts_of
from gdsheet.algebra.axes import ROW
from gdsheet.algebra.expression import Expr, Kind, Op, is_op
from gdsheet.algebra.printer import ATOM, POWER, PRODUCT
from gdsheet.algebra.to_mathml import ROLES, MathMLPrinter, hatted, partial, subscripted
from gdsheet.page.context import Page
from gdsheet.page.notation import Notation
from gdsheet.program.network.notation import name_of
from gdsheet.program.recipe import LOSS


def with_arrays(page: Page) -> Page:
    """For telling of one step's arrays."""
    page = page.in_batch
    notation = Notation(page.math.names)
    notation.printer = notation.inline = _Arrays(page)
    return page.written_in(notation)


class _Arrays(MathMLPrinter):
    def __init__(self, page: Page) -> None:
        super().__init__(page.math.names)
        self._say = page.say

    def symbol(self, symbol: Expr) -> str:
        if symbol == ROW:
            return f"<mtext>{self._say('layers.row')}</mtext>"
        if not isinstance(symbol, Tensor):
            return super().symbol(symbol)
        if symbol.kind == Kind.GRADIENT:
            return f'<mrow class="gradient">{self(partial(LOSS, symbol.as_a(Kind.PARAMETER)))}</mrow>'
        letter, above, below, is_helper = name_of(symbol)
        name = hatted("Y") if letter == "Ŷ" else f"<mi>{letter}</mi>"
        if below:
            name = subscripted(
                name, f"<mrow>{f'<mi>{above}</mi>' if above else ''}<mn>{below.replace('_', ',')}</mn></mrow>"
            )
        if is_helper:
            name += '<mo lspace="0" rspace="0">∗</mo>'
        delta = "<mi>δ</mi>" if symbol.kind == Kind.DELTA else ""
        return f'<mrow class="{ROLES.get(symbol.kind, "")}">{delta}{name}</mrow>'

    def precedence(self, expr: Expr) -> int:
        return PRODUCT if is_op(expr, "times", "each", "over", "top") else super().precedence(expr)

    def between(self, left: Expr, right: Expr) -> str:
        return "<mo>⋅</mo>" if is_op(left, "item") else super().between(left, right)

    def function(self, name: str, args: tuple[Expr, ...]) -> str:
        match name, args:
            case "item", (tensor, *indices):
                listed = _bracketed("<mo>,</mo>".join(map(self, indices)), "[]") if indices else ""
                return f"<mrow>{self(tensor)}{listed}</mrow>"
            case "over" | "top", (body, *axes):
                sign = "<mo>∑</mo>" if name == "over" else '<mo movablelimits="false">max</mo>'
                under = "<mo>,</mo>".join(map(self, axes))
                return (
                    f"<mrow><munder>{sign}<mrow>{under}</mrow></munder>{self.operand(body, PRODUCT)}</mrow>"
                )
            case "only", (_, body):
                return self(body)
            case "equal", (left, right):
                has_won = is_op(left, "item") and parts_of(left)[0].owner == "winner"
                words = f"<mtext>{self._say('layers.won')}</mtext>"
                return _bracketed(words if has_won else f"{self(left)}<mo>=</mo>{self(right)}", "[]")
            case "ceiling", (Op("div", (top, bottom)),):
                return _bracketed(f'{self(top)}<mo lspace="0" rspace="0">/</mo>{self(bottom)}', "⌈⌉")
            case "transposed", (matrix,):
                return f'<msup>{self.operand(matrix, ATOM)}<mi mathvariant="normal">T</mi></msup>'
            case "times", _:
                return f"""<mrow>{'<mspace width="0.2em"/>'.join(map(self, args))}</mrow>"""
            case "each", _:
                return f"<mrow>{'<mo>⊙</mo>'.join(self.operand(arg, POWER) for arg in args)}</mrow>"
        return super().function(name, args)


def _bracketed(inside: str, ends: str) -> str:
    left, right = (f'<mo stretchy="false">{end}</mo>' for end in ends)
    return f"<mrow>{left}{inside}{right}</mrow>"


def factor_first(expr: Expr) -> Expr:
    """A sum over a number as 1/N × the sum, so that a line can break within it."""
    match expr:
        case Op("div", (Op("over" | "add" | "times", _) as summed, count)):
            return 1 / count * summed
    return expr
