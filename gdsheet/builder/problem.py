"""An error as the builder shows it: in the command line's words, with a model's faulty place marked."""

from gdsheet.algebra.tokens import display_width
from gdsheet.builder.exchange import Reply, Request
from gdsheet.errors import GdsheetError
from gdsheet.locales import Message


def problem(error: GdsheetError, request: Request) -> Reply:
    message, place = error.message, None
    if message.key == "model.at" and isinstance(inner := message.values["problem"], Message):
        message, place = inner, _place(str(message.values["line"]), str(message.values["carets"]))
    html = request.part("problem", message=request.say.say(message), place=place)
    parts = {request.task: html}
    if request.task == "lesson":
        parts["mathematics"] = html if place and "model" in request.options else ""  # beside the typing too
    return Reply(parts=parts)


def _place(line: str, carets: str) -> dict[str, str]:
    """A browser has no font in which a wide character takes two places, so the line itself is cut up."""
    start, end = (
        sum(display_width(line[:count]) < width for count in range(len(line)))
        for width in (carets.index("^"), len(carets))
    )
    return {"before": line[:start], "at": line[start:end], "after": line[end:], "carets": carets.strip()}
