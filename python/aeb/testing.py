"""An assertion for pytest, or any other test runner."""

from aeb.results import ReplayResult, RunResult


def assert_passes(result: RunResult | ReplayResult) -> None:
    """Fails unless every check passes. "Inconclusive" is no pass, and neither is a result without checks."""
    __tracebackhide__ = True
    if not result.passed:
        lines = _about_run(result) if isinstance(result, RunResult) else _about_replay(result)
        raise AssertionError("\n".join([*lines, *(f"Warning: {text}" for text in result.warnings)]))


def _headline(subject: str, outcome: str) -> str:
    return f"{subject} fails:" if outcome == "fail" else f"{subject} is inconclusive, which is no pass:"


def _about_run(result: RunResult) -> list[str]:
    subject, verdict = f"The run {result.run_id}", result.json["verdict"]
    if result.status != "completed":
        error = result.json["error"]
        return [f"{subject} is {result.status}, so it has no verdict.", *([error["message"]] if error else [])]
    if result.outcome is None:
        return [f'{subject} checked nothing. Give it a limit, as in settings={{"require.maxFlipRate": 0.1}}.']
    return [
        _headline(subject, result.outcome),
        *(
            f"  {check['outcome']}, {check['model']}: {check['message']}"
            for check in verdict.get("checks", ())
            if check["outcome"] != "pass"
        ),
        *filter(None, [verdict.get("nextStep")]),
        f'"aeb report {result.run_id}" writes the report.',
    ]


def _about_replay(result: ReplayResult) -> list[str]:
    subject = f"The replay of {result.json['model']['name']} on {result.json['collection']['name']}"
    if result.outcome is None:
        return [f"{subject} checked nothing. Give it max_flip_rate or a baseline."]
    unpassed = (check for check in result.json["checks"] if not check["passed"])
    return [_headline(subject, result.outcome), *(f"  {check['outcome']}: {check['message']}" for check in unpassed)]
