"""One colour per role, the same on every sheet."""

from enum import Enum
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

INK, GREY, RULE = "1F2933", "616E7C", "CBD2D9"
ROW_HEIGHT = 16.5
WITHHELD = "—"  # in place of a number that cannot be had
# Left as General, a TRUE under a conditional format crashes LibreOffice 7.4 when it is first drawn.
LOGICAL = '"TRUE";"TRUE";"FALSE"'


class Style(Struct, frozen=True, cache_hash=True):
    fill: str | None = None
    colour: str = INK
    size: float = 11
    bold: bool = False
    align: str | None = None
    wrap: bool = False
    indent: int = 0
    line: str = ""  # "above", "below", "box" or "divider"
    format: str = "General"
    # General never shows ### and never rounds to 0.00. Conditional formats then line the decimals up.
    tidy: bool = False
    padding: float = 0  # points of extra height around wrapped text

    def but(self, **changes: Any) -> "Style":
        return replace(self, **changes)


class Role(Enum):
    """A pale fill for cells, a stronger one for headings, and a dark colour for text and chart lines."""

    DATA = ("F5F7FA", "E4E7EB", "3E4C59")
    PARAMETER = ("E8F1FB", "C5DCF5", "0B5CAD")
    FORWARD = ("E9F6EF", "C3E6D3", "14734B")
    ERROR = ("FDF0E6", "F9D5B8", "A84A0B")
    GRADIENT = ("F3EDFA", "DDCDF0", "633A9B")

    @property
    def dark(self) -> str:
        return self.value[2]

    @property
    def cell(self) -> Style:
        return Style(fill=self.value[0], align="right", tidy=self is not Role.DATA)

    @property
    def strong(self) -> Style:
        return self.cell.but(fill=self.value[1], bold=True)

    @property
    def heading(self) -> Style:
        return Style(fill=self.value[1], colour=self.dark, bold=True, align="right", wrap=True)

    @property
    def banner(self) -> Style:
        return Style(fill=self.dark, colour="FFFFFF", bold=True, align="left")


PLAIN = Style()
NUMBER = Style(align="right", tidy=True)
TITLE = Style(size=16, bold=True, colour=Role.PARAMETER.dark)
SECTION = Style(size=12, bold=True, line="below")
PROSE = Style(wrap=True, align="left")
NOTE = Style(size=10, colour=GREY, wrap=True, align="left")
ASIDE = NOTE.but(indent=1)  # beside a cell
LABEL = Style(colour=GREY, align="right")
HEADING = Role.DATA.heading
INDEX = Style(colour=GREY, align="right", format="0")
INPUT = Style(fill="FFF6CC", colour="0000C8", align="right", line="box")
PERCENT = Style(align="right", format="0.0%", bold=True)

MAP_CELL = Style(size=10, align="center")

GOOD, WARNING, BAD = "D3EFDD", "FDEBC8", "FBD5D5"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
SERIES = ("0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9", "000000", "999999")

# The first rule that a number meets gives its format.
TIDY_FORMATS = (
    ("equal", ("0",), "0"),
    ("between", ("-0.0001", "0.0001"), "0.00E+00"),
    ("between", ("-0.00999", "0.00999"), "0.00000"),
    ("between", ("-1000", "1000"), "0.000"),
    ("between", ("-999999", "999999"), "#,##0.0"),
    ("notBetween", ("-999999", "999999"), "0.00E+00"),
)


def narrow(role: Role, *, strong: bool = False) -> Style:
    """For the cells of matrices."""
    return (role.strong if strong else role.cell).but(tidy=False, size=9, bold=False)
