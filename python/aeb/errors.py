class AebError(Exception):
    """The command could not do what was asked. A check that does not pass is a result, and no error."""

    def __init__(self, message: str, run_id: str | None = None) -> None:
        super().__init__(message)
        self.run_id = run_id
        """The run that stopped, if one was started. `aeb.retry` takes it on."""


class UserError(AebError):
    """A mistake in the config, the model or the data: the command's exit code 2."""


class RunFailedError(AebError):
    """A run failed for another reason, or was cancelled."""
