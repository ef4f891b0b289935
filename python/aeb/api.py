"""One function for each command. `settings` are config keys as `--set` takes them, such as "search.queries"."""

import os
from collections.abc import Mapping, Sequence

from aeb.arguments import Model, PathLike, environment_for, flags, setting_flags
from aeb.command import Progress, call, execute, show
from aeb.errors import AebError
from aeb.results import ReplayResult, RunResult


def start(
    config: PathLike | None = None,
    *,
    model: Model | Sequence[Model] | None = None,
    data: PathLike | Sequence[PathLike] | None = None,
    settings: Mapping[str, object] | None = None,
    run_id: str | None = None,
    progress: Progress = True,
) -> str:
    """Checks the model and the data, starts a run, and returns its id without waiting."""
    arguments = [*flags("model", model), *flags("data", data), *setting_flags(settings or {}), *flags("id", run_id)]
    positional = [] if config is None else ["--", os.fspath(config)]
    started = execute(["start-run", "--json", "--detach", *arguments, *positional], progress, environment_for(model))
    return str(started["runId"])


def run(
    config: PathLike | None = None,
    *,
    model: Model | Sequence[Model] | None = None,
    data: PathLike | Sequence[PathLike] | None = None,
    settings: Mapping[str, object] | None = None,
    run_id: str | None = None,
    progress: Progress = True,
) -> RunResult:
    """Starts a run and waits for its end. A verdict other than a pass is a result, and raises nothing."""
    started = start(config, model=model, data=data, settings=settings, run_id=run_id, progress=progress)
    return wait(started, progress=progress)


def wait(run_id: str, *, progress: Progress = True) -> RunResult:
    """Follows a run to its end. An interrupt ends the waiting, and the run goes on."""
    try:
        document = call("watch", "--", run_id, progress=progress)
    except KeyboardInterrupt:
        hint = f"aeb.wait({run_id!r}) follows it again, and aeb.call('cancel', {run_id!r}) ends it."
        show(f"The run goes on. {hint}", progress or True)
        raise
    if "verdict" not in document:
        raise AebError(f"The command was interrupted, and the run goes on. aeb.wait({run_id!r}) follows it.", run_id)
    return RunResult(document)


def retry(run_id: str, *, progress: Progress = True) -> RunResult:
    """Takes a failed or cancelled run on from its last stored result, and waits for its end."""
    call("retry", "--detach", "--", run_id, progress=progress)
    return wait(run_id, progress=progress)


def result(run_id: str) -> RunResult:
    """A run's findings so far, whatever its status."""
    return RunResult(call("result", "--", run_id, progress=False))


def replay(
    collection: PathLike,
    *,
    model: Model,
    baseline: Model | None = None,
    max_flip_rate: float | None = None,
    max_drop: float | None = None,
    data: PathLike | Sequence[PathLike] | None = None,
    settings: Mapping[str, object] | None = None,
    detect: bool = False,
    progress: Progress = True,
) -> ReplayResult:
    """Scores a model on an exported collection, and judges it by the limits that are given. It needs no service."""
    arguments = [
        *flags("model", model),
        *flags("baseline", baseline),
        *flags("max-flip-rate", max_flip_rate),
        *flags("max-drop", max_drop),
        *flags("data", data),
        *setting_flags(settings or {}),
        *(["--detect"] if detect else []),
    ]
    command = ["replay", "--json", *arguments, "--", os.fspath(collection)]
    return ReplayResult(execute(command, progress, environment_for(model, baseline)))
