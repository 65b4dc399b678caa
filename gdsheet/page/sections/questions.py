"""Questions whose answers unfold: a few about this run, then the teacher's own."""

from gdsheet.page.blocks import Blocks, Fold, Text
from gdsheet.page.context import Page, gradient_of


def questions(page: Page) -> Blocks:
    page = page.in_batch
    say, run, problem = page.say, page.run, page.problem
    index = page.examples[-1]
    parameter, slope = problem.free[index], float(run.gradients[0, index])
    start, moved = run.path[:2, index].tolist()
    values = {
        "name": page.math(parameter),
        "gradient": page.math(gradient_of(parameter)),
        "value": slope,
        "start": start,
        "moved": moved,
        "doubled": start + 2 * (moved - start),
    }
    keys = ["rises" if slope < 0 else "falls", "double"] * bool(slope)
    keys.append("layers" if problem.is_network else "zero_input" if problem.design else "start")
    keys.append("bottom")
    asked: list[tuple[str, str]] = [
        (say(f"question.{key}.ask", **values), say(f"question.{key}.answer", **values)) for key in keys
    ]
    for question, answer in (*asked, *problem.settings.questions):
        yield Fold(question, [Text(answer)], "question")
