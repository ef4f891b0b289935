"""The command: python -m aeb_trainer JOB.json, with frames on standard input and events on standard output."""

import errno
import gc
import os
import sys
from pathlib import Path

from .channel import Channel
from .errors import StoppedError, UserError
from .job import read_job

EXIT_USER_ERROR = 2
EXIT_STOPPED = 75  # EX_TEMPFAIL


def _is_disk_full(error: BaseException | None) -> bool:
    """PyTorch's writer raises an error of its own over the system's."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and _is_disk_full(error.__context__)


def main(arguments: list[str]) -> int:
    # Importing PyTorch makes many objects that all stay, and the collector would look through them again and again.
    gc.disable()
    from .training import run_job

    gc.freeze()
    gc.enable()
    channel = Channel(sys.stdin.buffer, sys.stdout.fileno())
    try:
        if len(arguments) != 1:
            raise UserError("The trainer takes one argument. Run it as: python -m aeb_trainer JOB.json")
        run_job(read_job(Path(arguments[0])), channel)
    except UserError as error:
        channel.emit("error", message=str(error))
        return EXIT_USER_ERROR
    except StoppedError:
        return EXIT_STOPPED
    except Exception as error:
        if not _is_disk_full(error):
            raise
        folder = Path(arguments[0]).parent
        channel.emit("error", message=f"The disk of {folder} is full. Free some space, then retry the run.")
        return EXIT_USER_ERROR
    return 0


if __name__ == "__main__":
    code = 1
    try:
        code = main(sys.argv[1:])
    except Exception as fault:
        sys.excepthook(type(fault), fault, fault.__traceback__)
    # An ordinary exit aborts on the lock of standard input, which the reading thread may still hold.
    sys.stderr.flush()
    os._exit(code)
