"""The builder's Python half, which runs in a browser's worker. Its page is in templates/builder.

It remembers nothing: each request brings its own files, so a job is cancelled by ending the worker.
"""

from collections.abc import Callable
from contextlib import chdir

import msgspec

from gdsheet import progress
from gdsheet.builder.exchange import Reply, Request
from gdsheet.builder.homework import homework, marking
from gdsheet.builder.lesson import lesson
from gdsheet.builder.problem import problem
from gdsheet.errors import GdsheetError

TASKS = {"lesson": lesson, "homework": homework, "marking": marking}


def serve(message: str, folder: str, send: Callable[[str], None]) -> None:
    """Does what the JSON `message` asks with the files in `folder`, and sends each reply as JSON."""
    request = msgspec.json.decode(message, type=Request)

    def reply(answer: Reply) -> None:
        send(msgspec.json.encode(answer).decode())

    token = progress.listener.set(lambda task, fraction: reply(Reply(progress=(request.say(task), fraction))))
    try:
        with chdir(folder):  # messages then name files as the user knows them
            for answer in TASKS[request.task](request):
                reply(answer)
    except GdsheetError as error:
        reply(problem(error, request))
    finally:
        progress.listener.reset(token)
