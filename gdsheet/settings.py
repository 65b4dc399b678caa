"""Every option, once: the command line, lesson files and the Python API are all driven from this table."""

import math
import re
import shlex
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

from msgspec import Struct

from gdsheet import limits
from gdsheet.algebra.functions import ACTIVATIONS
from gdsheet.errors import InputError, suggestion
from gdsheet.locales import DEFAULT_LANGUAGE, Message, languages
from gdsheet.methods.constants import CONSTANTS
from gdsheet.methods.losses import LOSSES
from gdsheet.methods.optimizers import OPTIMIZERS

Reader = Callable[[Any], Any]


class Contender(NamedTuple):
    """One entry of --compare: an optimiser, a rate, or both."""

    optimizer: str | None
    rate: float | None


class Sized(NamedTuple):
    """One entry of --layers."""

    name: str
    size: int = 0

    def __str__(self) -> str:
        return f"{self.name}:{self.size}" if self.size else self.name


class Picture(NamedTuple):
    height: int
    width: int

    def __str__(self) -> str:
        return f"{self.height}x{self.width}"


class Question(NamedTuple):
    question: str
    answer: str


class ThingToTry(Struct, frozen=True):
    text: str
    options: Mapping[str, Any]  # the change that it asks for, where that is one of options


class _Unfit(Exception):
    """A value that an option cannot take, with what was expected instead."""

    def __init__(self, key: str, **values: object) -> None:
        self.expected = Message(f"option.expects.{key}", **values)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise _Unfit("text")
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _Unfit("flag")
    return value


def _number(value: Any) -> float:
    try:
        number = float(value) if isinstance(value, str | Real) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise _Unfit("number")
    return number


def _rate(value: Any) -> float:
    if (rate := _number(value)) <= 0:
        raise _Unfit("positive")
    return rate


def _whole(low: int, high: int) -> Reader:
    def read(value: Any) -> int:
        typed = isinstance(value, str) and re.fullmatch(r"\s*\d{1,18}\s*", value)
        if (typed or (isinstance(value, Integral) and not isinstance(value, bool))) and low <= int(
            value
        ) <= high:
            return int(value)
        raise _Unfit("whole", low=low, high=high)

    return read


def _one_of(*choices: str) -> Reader:
    def read(value: Any) -> str:
        if str(value).lower() not in choices:
            raise _Unfit("choice", hint=suggestion(str(value), choices))
        return str(value).lower()

    return read


def _list_of(read: Reader) -> Reader:
    def read_all(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            # Square brackets protect a column name that holds a comma.
            items = re.findall(r"\s*(?:\[([^]]*)]\s*(?=[,、]|$)|([^,、]+))", value)
            value = [(bracketed or bare).strip() for bracketed, bare in items]
        return tuple(map(read, value if isinstance(value, list | tuple) else [value]))

    return read_all


def _assignments(value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping):
        pairs = [item.partition("=") for item in _list_of(_text)(value)]
        if not all(name and equals for name, equals, _ in pairs):
            raise _Unfit("assignments")
        value = {name.strip(): number for name, _, number in pairs}
    return {_text(name): _number(number) for name, number in value.items()}


def _constant(name: str) -> Reader:
    def read(value: Any) -> float:
        allowed = CONSTANTS[name].limits
        if not allowed.allow(number := _number(value)):
            raise _Unfit("constant", name=name, limits=Message(f"limits.{allowed.key}"))
        return number

    return read


def _constants(value: Any) -> dict[str, float]:
    named = {_one_of(*CONSTANTS)(name.replace("-", "_")): each for name, each in _assignments(value).items()}
    return {name: _constant(name)(number) for name, number in named.items()}


def _contender(value: Any) -> Contender:
    if not isinstance(value, str) or not value[:1].isalpha():
        return Contender(None, _rate(value))
    name, colon, rate = value.partition(":")
    return Contender(_one_of(*OPTIMIZERS)(name), _rate(rate) if colon else None)


def _layer(value: Any) -> Sized:
    name, colon, size = _text(value).lower().partition(":")
    return Sized(name.strip(), _whole(1, limits.LAYERED_PARAMETERS)(size) if colon else 0)


def _picture(value: Any) -> Picture:
    sides = re.split("[x×]", value.lower()) if isinstance(value, str) else value
    if not isinstance(sides, list | tuple) or len(sides) != len(Picture._fields):
        raise _Unfit("picture")
    return Picture(*map(_whole(1, limits.EXCEL_COLUMNS), sides))


def _detail(value: Any) -> int:
    return limits.STEPS + 1 if value == "all" else _whole(1, limits.STEPS + 1)(value)


def _question(value: Any) -> Question:
    if not isinstance(value, Mapping) or set(value) != set(Question._fields):
        raise _Unfit("question")
    return Question(_text(value["question"]), _text(value["answer"]))


def _things(value: Any) -> tuple[ThingToTry, ...]:
    """Unlike names, sentences are not split at commas."""
    things = []
    for item in value if isinstance(value, list | tuple) else [value]:
        keys = item if isinstance(item, Mapping) else {"text": item}
        if (
            "text" not in keys
            or keys.keys() - {"text", "with"}
            or not isinstance(keys.get("with", {}), Mapping)
        ):
            raise _Unfit("thing")
        things.append(ThingToTry(_text(keys["text"]), read_options(keys.get("with", {}))))
    return tuple(things)


class Option(Struct, frozen=True):
    read: Reader
    group: str  # the heading in --help; those of the group "lesson" exist in lesson files and the API
    metavar: str
    default: Any
    example: str


_DECLARED: list[Option] = []


def _option(read: Reader, group: str, metavar: str = "", default: Any = None, *, example: str) -> Any:
    """Declares the next field of `Settings`, and gives its default."""
    _DECLARED.append(Option(read, group, metavar, default, example))
    return default


def _choice(choices: list[str], group: str, default: str | None = None) -> Any:
    return _option(_one_of(*choices), group, "|".join(choices), default, example=f'"{choices[-1]}"')


class Settings(Struct, frozen=True):
    """None means that gdsheet chooses."""

    model: str | None = _option(_text, "everyday", "TEXT", example='"y = a*x + b"')
    target: str | None = _option(_text, "everyday", "COL", example='"price"')
    features: tuple[str, ...] | None = _option(_list_of(_text), "everyday", "A,B", example='["area", "age"]')
    learning_rate: float | None = _option(_rate, "everyday", "X", example="0.01")
    steps: int | None = _option(_whole(1, limits.STEPS), "everyday", "N", example="100")
    lang: str = _choice(languages(), "everyday", DEFAULT_LANGUAGE)

    minimize: str | None = _option(_text, "model", "TEXT", example='"x^2 + 2*y^2"')
    degree: int | None = _option(_whole(1, limits.DEGREE), "model", "N", example="3")
    hidden: tuple[int, ...] | None = _option(
        _list_of(_whole(1, limits.LAYERED_PARAMETERS)), "model", "3,4", example="[3, 4]"
    )
    layers: tuple[Sized, ...] = _option(_list_of(_layer), "model", "LIST", (), example='["conv:3", "pool:2"]')
    image: Picture | None = _option(_picture, "model", "8x8", example='"8x8"')
    text: str | None = _option(_text, "model", "COL", example='"sentence"')
    activation: str | None = _choice(ACTIVATIONS, "model")
    loss: str | None = _choice(list(LOSSES), "model")
    l2: float | None = _option(_constant("l2_penalty"), "model", "X", example="0.1")
    init: Mapping[str, float] | None = _option(_assignments, "model", "a=1,b=0", example="{ a = 1, b = 0 }")
    freeze: tuple[str, ...] = _option(_list_of(_text), "model", "b1,b2", (), example='["b"]')
    scale: str = _choice(["auto", "none", "suited", "standard"], "model", "auto")

    optimizer: str = _choice(list(OPTIMIZERS), "training", "gd")
    schedule: str | None = _option(_text, "training", "TEXT", example='"1/(1 + 0.1*step)"')
    set: Mapping[str, float] | None = _option(_constants, "training", "NAME=X", example="{ momentum = 0.5 }")
    batch_size: int | None = _option(_whole(1, limits.ROWS), "training", "N", example="8")
    epochs: int | None = _option(_whole(1, limits.STEPS), "training", "N", example="20")
    no_shuffle: bool = _option(_flag, "training", default=False, example="true")
    test_rows: int = _option(_whole(0, limits.ROWS), "training", "N", 0, example="20")
    sample: int | None = _option(_whole(1, limits.ROWS), "training", "N", example="200")
    seed: int = _option(_whole(0, 2**32 - 1), "training", "N", 0, example="1")
    compare: tuple[Contender, ...] = _option(
        _list_of(_contender), "training", "LIST", (), example='[0.01, 0.1, "adam:0.5"]'
    )

    title: str | None = _option(_text, "workbook", "TEXT", example='"…"')
    detail: int | None = _option(_detail, "workbook", "N|all", example='"all"')
    spare_rows: int = _option(_whole(0, 1000), "workbook", "N", 0, example="30")

    sheet: str | None = _option(_text, "reading", "NAME", example='"Sheet1"')
    header_row: int | None = _option(_whole(0, limits.EXCEL_ROWS), "reading", "N", example="3")
    encoding: str | None = _option(_text, "reading", "NAME", example='"cp932"')
    decimal: str | None = _choice([".", ","], "reading")

    introduction: str | None = _option(_text, "lesson", example='"…"')
    credit: str | None = _option(_text, "lesson", example='"…"')
    questions: tuple[Question, ...] = _option(
        _list_of(_question), "lesson", default=(), example='[{ question = "…", answer = "…" }]'
    )
    rate_symbol: str = _option(_text, "lesson", default="η", example='"α"')
    things_to_try: tuple[ThingToTry, ...] = _option(
        _things, "lesson", default=(), example='["…", { text = "…", with = { learning-rate = 0.1 } }]'
    )
    needs: tuple[str, ...] = _option(_list_of(_text), "lesson", default=(), example='["line"]')
    order: int | None = _option(_whole(0, 10_000), "lesson", example="10")

    @property
    def constants(self) -> dict[str, float]:
        """Those that were chosen, by name."""
        return {**(self.set or {}), **({} if self.l2 is None else {"l2_penalty": self.l2})}

    @property
    def is_layered(self) -> bool:
        """Whether the model is more than dense layers, which `hidden` holds."""
        return bool(self.layers or self.image or self.text)


OPTIONS = dict(zip(Settings.__struct_fields__, _DECLARED, strict=True))

# Naming the first drops a lesson's own choice of the others.
_SUPERSEDES = {
    "model": (
        "target",
        "features",
        "hidden",
        "layers",
        "image",
        "text",
        "activation",
        "degree",
        "init",
        "freeze",
    ),
    "minimize": ("init", "freeze"),
    "degree": ("model", "init", "freeze"),
    "target": ("model", "init"),
    "features": ("model", "init"),
    "hidden": ("model", "layers", "init", "freeze"),
    "layers": ("model", "hidden", "init", "freeze"),
    "steps": ("epochs",),
    "epochs": ("steps",),
}
# These leave a lesson's numbers as they are, and so its things to try true.
WORDS_ONLY = (
    "title",
    "lang",
    *(name for name, each in OPTIONS.items() if each.group == "lesson"),
)
_NEED_A_TABLE = (
    *("model", "target", "features", "degree", "hidden", "layers", "image", "text", "loss", "l2"),
    *("batch_size", "epochs", "test_rows", "sample", "spare_rows"),
)
_EXCLUSIVE = [
    *(("minimize", name) for name in _NEED_A_TABLE),
    ("model", "degree"),
    ("model", "target"),
    ("model", "features"),
    ("model", "hidden"),
    ("model", "layers"),
    ("model", "image"),
    ("model", "text"),
    ("model", "activation"),
    ("hidden", "layers"),
    *(("text", other) for other in ("image", "target", "features", "spare_rows", "loss")),
    *(("degree", other) for other in ("layers", "image", "text")),
    *(("hidden", other) for other in ("image", "text")),
    ("steps", "epochs"),
    ("spare_rows", "batch_size"),
    ("spare_rows", "test_rows"),
]


def quoted(value: str) -> str:
    """Double quotes work in every shell, unless there is something to expand between them."""
    return shlex.quote(value) if re.search(r'["$`\\!]', value) else f'"{value}"'


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def read_options(given: Mapping[str, Any], file: str | None = None) -> dict[str, Any]:
    """Checked values by field name, from options as typed, or from the keys of a lesson `file`."""
    options = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        place = Message("option.in_file", key=key, file=file) if file else flag(name)
        if name not in OPTIONS:
            known = [option.replace("_", "-") if file else option for option in OPTIONS]
            raise InputError("option.unknown", place=place, hint=suggestion(key, known))
        if value is not None:
            try:
                options[name] = OPTIONS[name].read(value)
            except _Unfit as unfit:
                raise InputError(
                    "option.unfit", place=place, value=repr(value), expected=unfit.expected
                ) from None
    if "l2_penalty" in options.get("set", ()):
        options.setdefault("l2", options["set"].pop("l2_penalty"))
    return options


def combine(lesson: Mapping[str, Any], options: Mapping[str, Any]) -> Settings:
    """A lesson's checked keys, overridden by checked options."""
    dropped = {name for option in options for name in _SUPERSEDES.get(option, ())}
    if (
        "loss" in options
        and LOSSES[options["loss"]].link == "softmax"
        and options["loss"] != lesson.get("loss")
    ):
        dropped.add("init")  # a softmax has parameters of its own
    if any(
        name not in (*WORDS_ONLY, "detail") and value != lesson.get(name) for name, value in options.items()
    ):
        dropped.add("things_to_try")
    merged = {name: value for name, value in lesson.items() if name not in dropped} | dict(options)
    for name in ("init", "set"):
        if name in options and name not in dropped:
            merged[name] = lesson.get(name, {}) | options[name]
    for first, second in _EXCLUSIVE:
        if merged.get(first) and merged.get(second):
            raise InputError("option.exclusive", first=flag(first), second=flag(second))
    _settle_layers(merged)
    if merged.get("activation") and not (merged.get("hidden") or Settings(**merged).is_layered):
        raise InputError("option.needs", first=flag("activation"), second=flag("hidden"))
    if len(merged.get("compare", ())) > limits.CONTENDERS:
        raise InputError("option.too_many_contenders", limit=limits.CONTENDERS)
    return Settings(**merged)


def _settle_layers(merged: dict[str, Any]) -> None:
    """--hidden 3,4 is --layers dense:3,dense:4. Anything deeper learns far better with Adam."""
    layers = merged.pop("layers", None) or tuple(Sized("dense", size) for size in merged.pop("hidden", ()))
    if merged.get("image") or merged.get("text") or any(name != "dense" or not size for name, size in layers):
        merged["layers"] = layers
        merged.setdefault("optimizer", "adam")
    elif layers:
        merged["hidden"] = tuple(size for _, size in layers)
