"""Reads a page's MathML back into SymPy, so that tests check what the reader sees."""

from copy import deepcopy

import sympy
from lxml import html

ROW_COUNT = 2
Total = sympy.Function("Total")
Partial = sympy.Function("Partial")
FUNCTIONS = {
    "exp": sympy.exp,
    "ln": sympy.log,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "tanh": sympy.tanh,
    "sign": sympy.sign,
    "max": sympy.Max,
    "min": sympy.Min,
    "relu": lambda u: sympy.Max(u, 0),
    "sigmoid": lambda u: 1 / (1 + sympy.exp(-u)),
}
RELATIONS = ("=", "≈", "←", "≠")


def _sign(node):
    return node.text if node.tag == "mo" else None


def _split(nodes, signs):
    """Pairs of a sign and the nodes that follow it."""
    parts = [(None, [])]
    for node in nodes:
        if _sign(node) in signs:
            parts.append((node.text, []))
        else:
            parts[-1][1].append(node)
    return [part for part in parts if part[1]]


def read_row(nodes):
    first, last = _sign(nodes[0]), _sign(nodes[-1])
    if last == "′":
        return sympy.Symbol("".join(node.text_content() for node in nodes))
    if first == "∑":
        return Total(read_row(nodes[1:]))
    if first in ("(", "|"):
        return (sympy.Abs if first == "|" else sympy.sympify)(read_row(nodes[1:-1]))
    if first == "[":
        return sympy.Heaviside(read_row(nodes[1:-3]))
    if len(nodes) == 3 and _sign(nodes[1]) == "\u2061":
        return FUNCTIONS[nodes[0].text](*(read_row(part) for _, part in _split(nodes[2][1:-1], [","])))
    total = 0
    for sign, term in _split(nodes, ["+", "−"]):
        factors = _split(term, ["×", "⋅", "\u2062"])
        total += (-1 if sign == "−" else 1) * sympy.Mul(*(read(only) for _, (only,) in factors))
    return total


def read(node):
    match node.tag:
        case "mn":
            return sympy.Rational(node.text.replace("−", "-"))
        case "mi" if node.text == "π":
            return sympy.pi
        case "mi" | "mtext" | "msub" | "mover":
            return sympy.Symbol(node.text_content())
        case "msup":
            return read(node[0]) ** read(node[1])
        case "msqrt":
            return sympy.sqrt(read_row(list(node)))
        case "mfrac" if len(node[0]) and node[0][0].text == "∂":
            return Partial(read(node[0][1]), read(node[1][1]))
        case "mfrac":
            return read(node[0]) / read(node[1])
    assert node.tag in ("mrow", "math"), node.tag
    return read_row(list(node))


def sides_of(container, wanted=slice(None)):
    """The expressions on either side of each =, however the line is cut into <math> elements."""
    groups = [[]]
    for node in (node for math in container.iter("math") for node in math):
        if _sign(node) == "(":
            groups.append([])
        elif _sign(node) == ")":
            bracket = html.Element("mrow")
            bracket.extend(map(deepcopy, groups.pop()))
            groups[-1].append(bracket)
        else:
            groups[-1].append(node)
    (nodes,) = groups
    return [read_row(part) for _, part in list(_split(nodes, RELATIONS))[wanted]]


class Page:
    def __init__(self, text):
        self.root = html.fromstring(text)

    def section(self, name):
        return self.root.get_element_by_id(name)

    def text(self, name):
        return " ".join(self.section(name).text_content().split())

    def chains(self, *sections):
        """Each displayed equation as a list of sides, joined with the lines that continue it."""
        chains = []
        for name in sections:
            for line in self.root.xpath(f"//section[@id='{name}']//div[contains(@class, 'lines')]/div"):
                if not len(line[0]):
                    chains[-1] += sides_of(line)
                else:
                    chains.append(sides_of(line))
        return chains


class Meaning:
    """What Σ, ∂ and each defined name stand for, on a table of two symbolic rows."""

    def __init__(self, definitions, columns):
        self.definitions = definitions
        self.columns = columns
        self._known = {}

    def __call__(self, expr, held=None):
        if (expr, held) not in self._known:
            self._known[expr, held] = self._work_out(expr, held)
        return self._known[expr, held]

    def _work_out(self, expr, held):
        if expr == held:
            return expr
        if expr in self.definitions:
            return self(self.definitions[expr], held)
        if expr.func == Partial:
            top, bottom = expr.args
            return self(sympy.diff(self(top, bottom), bottom), held)
        if expr.func == Total:
            term = self(expr.args[0], held)
            rows = [{c: sympy.Symbol(f"{c}#{row}") for c in self.columns} for row in range(ROW_COUNT)]
            return sum(term.xreplace(row) for row in rows)
        return expr.func(*(self(arg, held) for arg in expr.args)) if expr.args else expr
