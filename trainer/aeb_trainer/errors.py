"""The two ways in which a job ends early."""


class UserError(Exception):
    """A mistake that a retry cannot cure. The message names the cause and the fix."""


class StoppedError(Exception):
    """The worker went away or asked the trainer to stop. A later attempt goes on from the checkpoint."""
