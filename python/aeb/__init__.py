"""Drives the `aeb` command. Every figure and every verdict is the command's own."""

from aeb.api import replay, result, retry, run, start, wait
from aeb.command import call
from aeb.errors import AebError, RunFailedError, UserError
from aeb.results import ReplayResult, RunResult
from aeb.testing import assert_passes

__all__ = [
    "AebError",
    "ReplayResult",
    "RunFailedError",
    "RunResult",
    "UserError",
    "assert_passes",
    "call",
    "replay",
    "result",
    "retry",
    "run",
    "start",
    "wait",
]
