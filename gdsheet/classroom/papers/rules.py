"""What an exercise tells the student: each rule once, as text for a workbook and as MathML for paper."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gdsheet.algebra.axes import of, with_sums
from gdsheet.algebra.expression import Expr, Kind, Num, Op, Sym, call, substitute, symbols, walk, wrap
from gdsheet.algebra.to_mathml import identifier, subscripted
from gdsheet.classroom.papers.outline import BLANK_TABLE, Outline
from gdsheet.classroom.papers.paper import Part, PrintedRule
from gdsheet.methods.optimizers import RATE, STEP_NUMBER, STEP_RATE
from gdsheet.page.notation import Notation
from gdsheet.program.recipe import LOSS, ROWS
from gdsheet.workbook.words import Words

Statement = tuple[Expr, Expr] | str  # the two sides of an equation, or a sentence

_U, _E = Sym(Kind.VALUE, "u"), Sym(Kind.VALUE, "e")
_DEFINITIONS = {
    "tanh": (_E**_U - _E**-_U) / (_E**_U + _E**-_U),
    "sigmoid": 1 / (1 + _E**-_U),
    "relu": call("max", _U, 0),
    "exp": _E**_U,
}
_EXPLAINED = (
    "ln",
    "sin",
    "cos",
    "positive",
    "sign",
    "abs",
    "max",
    "huber",
    "clip",
)  # by a sentence of the catalogue


class Rule(NamedTuple):
    name: str
    statements: Sequence[Statement]
    part: Part = Part.ROWS


def as_text(outline: Outline, constants: Mapping[Sym, float]) -> list[tuple[str, str]]:
    words = outline.words

    def spelt(equation: tuple[Expr, Expr]) -> str:
        left, right = equation
        name = (
            _following(words, left) if isinstance(left, Sym) and left.kind == Kind.NEXT else words.spell(left)
        )
        return f"{name} = {f'{right.value:.12g}' if isinstance(right, Num) else spell(words, right)}"

    def joined(rule: Rule) -> str:
        """Each equation starts a line, and the remarks follow the last."""
        remarks = [statement for statement in rule.statements if isinstance(statement, str)]
        equations = [spelt(statement) for statement in rule.statements if not isinstance(statement, str)]
        lines = (words.say("language.comma") if rule.name == "constants" else "\n").join(equations)
        return "   ".join(filter(None, [lines, *remarks]))

    given = _given(words, constants, list(constants))
    return [(words.say(f"classroom.rule.{rule.name}"), joined(rule)) for rule in (*_rules(outline), given)]


def as_mathml(outline: Outline, constants: Mapping[Sym, float]) -> list[PrintedRule]:
    notation = Notation(_names(outline))

    def spelt(statement: Statement) -> Markup:
        if isinstance(statement, str):
            return Markup('<span class="aside">{}</span>').format(statement)
        left, right = statement
        return Markup("<span>{}{}</span>").format(notation.displayed(left), notation.displayed(right, "="))

    words, rules = outline.words, _rules(outline)
    working = [outline.loss, *(expr for _, expr in outline.working)]
    updating = [*outline.problem.recipe.totals.values(), *(expr for _, expr in outline.problem.recipe.terms)]
    updating += [expr for _, expr in (*outline.optimizer.timing, *outline.optimizer.rules())]
    for part, used in ((Part.ROWS, working), (Part.PARAMETERS, updating)):
        if needed := [symbol for symbol in constants if symbol in symbols(*used)]:
            rules.append(_given(words, constants, needed)._replace(part=part))
    return [
        PrintedRule(
            rule.part, words.say(f"classroom.rule.{rule.name}"), " ".join(map(spelt, rule.statements))
        )
        for rule in rules
    ]


def spell(words: Words, expr: Expr) -> str:
    """With brackets after Σ, since a line of text cannot show how far it reaches."""
    return words.spell(with_sums(expr, lambda body: Sym(Kind.VALUE, f"Σ({words.spell(body)})")))


def _following(words: Words, symbol: Sym) -> str:
    return words.say("classroom.quantity.next", name=symbol.name)


def _names(outline: Outline) -> dict[Sym, str]:
    """A quantity is called what the heading of its column calls it."""
    words, parameter = outline.words, outline.problem.free[0]
    names = {column.symbol: identifier(words.spell(column.symbol)) for column in outline.columns}
    names.pop(Sym(Kind.ONE), None)
    for carry in outline.optimizer.carries(parameter):
        if carry.symbol.kind == Kind.PREVIOUS:
            letter = identifier(carry.symbol.name)
            names[carry.symbol] = subscripted(letter, "<mn>0</mn>")
            names[Sym(Kind.STATE, carry.symbol.name, carry.symbol.owner)] = letter
    following = of(Kind.NEXT, parameter)
    names[STEP_NUMBER] = identifier(words.spell(STEP_NUMBER))
    names[STEP_RATE] = subscripted(identifier(words.spell(RATE)), "<mi>t</mi>")
    return names | {RATE: identifier(words.spell(RATE)), following: identifier(_following(words, following))}


def _rules(outline: Outline) -> list[Rule]:
    rules = [*_row_rules(outline), *_parameter_rules(outline)]
    for part in Part:
        stated = [
            s[1] for rule in rules if rule.part == part for s in rule.statements if not isinstance(s, str)
        ]
        if functions := _functions(outline.words, stated):
            rules.append(Rule("functions", functions, part))
    return rules


def _given(words: Words, constants: Mapping[Sym, float], needed: Sequence[Sym]) -> Rule:
    statements: list[Statement] = [(symbol, wrap(constants[symbol])) for symbol in needed]
    for symbol, meaning in ((RATE, "rate"), (ROWS, "rows")):
        if symbol in needed:
            statements.append(words.say(f"classroom.rule.{meaning}", name=words.spell(symbol)))
    return Rule("constants", statements)


def _row_rules(outline: Outline) -> Iterator[Rule]:
    words, problem = outline.words, outline.problem
    say, recipe = words.say, problem.recipe
    if not outline.size:
        yield Rule("function", [(LOSS, outline.loss)])
        return
    yield Rule("model", recipe.forward)
    if problem.scaling.columns:
        scaled = [words.spell(column.symbol) for column in problem.scaling.columns]
        yield Rule("inputs", [say("classroom.rule.scaled", names=scaled)])
    if problem.scaling.units:
        yield Rule("units", [say("classroom.rule.round_units")])
    if outline.level != BLANK_TABLE:
        yield Rule("residual", recipe.residuals)
    name = say("classroom.rule.over_rows", name=say(f"loss.{problem.loss.name}.name"))
    yield Rule("loss", [(LOSS, outline.loss), name])
    if outline.level != BLANK_TABLE and recipe.backward:
        yield Rule("backward", recipe.backward)


def _parameter_rules(outline: Outline) -> Iterator[Rule]:
    say, optimizer = outline.words.say, outline.optimizer
    if outline.level != BLANK_TABLE:
        yield Rule("gradient", _gradients(outline), Part.PARAMETERS)
    if outline.level != BLANK_TABLE or optimizer.state or optimizer.schedule:
        statements: list[Statement] = [*optimizer.timing[1:], *optimizer.rules(outline.problem.free[0])]
        if len(outline.problem.free) > 1 or outline.size:
            statements.append(say("classroom.rule.alike"))
        if optimizer.schedule:
            statements.append(say("classroom.rule.schedule"))
        if optimizer.state:
            statements.append(say("classroom.rule.state"))
        if optimizer.counts_steps:
            statements.append(say("classroom.rule.time"))
        yield Rule("update", statements, Part.PARAMETERS)


def _gradients(outline: Outline) -> list[Statement]:
    """One stands for all, if each adds up its own column."""
    say, recipe = outline.words.say, outline.problem.recipe
    if not outline.size:
        return [(symbol, expr) for symbol, expr in recipe.totals.items() if symbol != LOSS]
    weights = [each for each in recipe.terms if of(Kind.PARAMETER, each.symbol) in recipe.penalised]
    term, expr = (weights or recipe.terms)[0]
    gradient = of(Kind.GRADIENT, term)
    summed = gradient, substitute(recipe.totals[gradient], {term: expr})
    return [summed, say("classroom.rule.column_sum"), *([say("classroom.rule.penalty")] if weights else [])]


def _functions(words: Words, stated: Iterable[Expr]) -> list[Statement]:
    """A definition for each function that is used, and for those that the definitions use."""
    used = {node.name for expr in stated for node in walk(expr) if isinstance(node, Op)}
    defined = {name: expr for name, expr in _DEFINITIONS.items() if name in used}
    nodes = [node for expr in defined.values() for node in walk(expr)]
    used.update(node.name for node in nodes if isinstance(node, Op))
    statements: list[Statement] = [(call(name, _U), expr) for name, expr in defined.items()]
    if _E in nodes or "ln" in used:
        statements.append(words.say("classroom.function.e"))
    return statements + [words.say(f"classroom.function.{name}") for name in _EXPLAINED if name in used]
