"""Runs the command, and turns the way in which it ends into a document or an exception."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aeb.errors import AebError, RunFailedError, UserError
from aeb.locate import find_command

Progress = bool | Callable[[str], object]
"""True prints the command's progress to standard error, False hides it, and a function gets each line."""

EXIT_MISTAKE = 2
STOP_SECONDS = 10
KEPT_LINES = 20


def call(*arguments: str | os.PathLike[str], progress: Progress = True) -> Any:
    """Runs any command with `--json` and returns what it prints, as in `call("pause", run_id)`."""
    words = [os.fspath(word) for word in arguments]
    end = words.index("--") if "--" in words else len(words)
    return execute([*words[:end], "--json", *words[end:]], progress)


def execute(arguments: Sequence[str], progress: Progress, env: Mapping[str, str] | None = None) -> Any:
    """`arguments` reach the command as they are, without a shell."""
    last_lines: deque[str] = deque(maxlen=KEPT_LINES)
    # A file, since a result can outgrow a pipe while the progress is being read.
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            [*find_command(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(env or {})},
            # So it gets exactly one interrupt, from a terminal and from a notebook alike.
            start_new_session=True,
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                last_lines.append(line.rstrip("\n"))
                show(last_lines[-1], progress)
            process.wait()
        except BaseException:
            _stop(process)
            raise
        output.seek(0)
        return _document(output.read(), process.returncode, "\n".join(last_lines))


def show(line: str, progress: Progress) -> None:
    if callable(progress):
        progress(line)
    elif progress:
        print(line, file=sys.stderr, flush=True)


def _stop(process: subprocess.Popen[str]) -> None:
    """An interrupt lets the command remove its temporary files."""
    try:
        process.send_signal(signal.SIGINT)
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()


def _document(printed: bytes, code: int, log: str) -> Any:
    try:
        document = json.loads(printed)
    except ValueError:
        ending = f"signal {-code}" if code < 0 else f"exit code {code}"
        kind = UserError if code == EXIT_MISTAKE else AebError
        raise kind(f"The command ended with {ending} and printed no result.\n{log}".strip()) from None
    if code == 0 or not isinstance(document, dict):
        return document
    run_id, status = document.get("runId"), document.get("status")
    message = (document.get("error") or {}).get("message")
    if code == EXIT_MISTAKE:
        raise UserError(message or log, run_id)
    if status in ("failed", "cancelled"):
        raise RunFailedError(message or f"The run {run_id} is {status}.", run_id)
    if message:
        raise AebError(message, run_id)
    # What is left of exit code 1 is a check that does not pass, and the document says so.
    return document
