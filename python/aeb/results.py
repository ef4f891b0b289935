"""The command's JSON documents, with their lists as data frames. Columns keep the names that the JSON has."""

from __future__ import annotations

import html
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from aeb.arguments import PathLike, flags
from aeb.command import call
from aeb.errors import AebError

if TYPE_CHECKING:
    from pandas import DataFrame

Outcome = Literal["pass", "fail", "inconclusive"]
Record = Mapping[str, Any]


def _frame(records: Iterable[Record], first: Sequence[str]) -> DataFrame:
    """A nested figure becomes columns such as `flips.value`. The `first` columns are there even without rows."""
    # It takes a while to load, and a gate in CI does not need it.
    import pandas

    def with_bounds(record: Record) -> dict[str, Any]:
        bounds = dict(zip(("low", "high"), record.get("interval", ()), strict=False))
        return {**{key: value for key, value in record.items() if key != "interval"}, **bounds}

    frame = pandas.json_normalize([with_bounds(record) for record in records])
    return frame.reindex(columns=[*first, *(column for column in frame.columns if column not in first)])


@dataclass(frozen=True, repr=False)
class _Result:
    json: Record
    """The whole document, as `--json` prints it."""

    @property
    def outcome(self) -> Outcome | None:
        raise NotImplementedError

    @property
    def passed(self) -> bool:
        """True only for a pass: not for "inconclusive", and not where no limit was given."""
        return self.outcome == "pass"

    def __bool__(self) -> bool:
        """So that `assert result` cannot pass by accident."""
        return self.passed


class RunResult(_Result):
    """A run's findings. schemas/result.schema.json describes every field."""

    @property
    def run_id(self) -> str:
        return str(self.json["runId"])

    @property
    def status(self) -> str:
        return str(self.json["status"])

    @property
    def outcome(self) -> Outcome | None:
        """None without `require`, and for a run that has not completed."""
        return self.json["verdict"]["outcome"] if self.status == "completed" else None

    @property
    def summary(self) -> str:
        return "\n".join(self.json["verdict"]["summary"])

    @property
    def warnings(self) -> list[str]:
        return [note["text"] for note in self.json["notes"] if note["level"] == "warning"]

    @property
    def challenges(self) -> DataFrame:
        """A row for each challenge, with its held-out flip rate."""
        return _frame(self.json["challenges"], ["id", "description", "flipRate", "low", "high", "validShare"])

    @property
    def curves(self) -> DataFrame:
        """A row for each point of each operator's curve."""
        points = (
            {**{key: value for key, value in curve.items() if key != "points"}, **point}
            for curve in self.json.get("curves", ())
            for point in curve["points"]
        )
        return _frame(points, ["model", "operator", "parameter", "value", "flipRate", "low", "high", "breakingPoint"])

    @property
    def slices(self) -> DataFrame:
        """A row for each class, size or group of each model, under that model's worst case."""
        rows = ({"model": model["name"], **row} for model in self.json["models"] for row in model.get("slices", ()))
        return _frame(rows, ["model", "kind", "name", "flips.value", "flips.low", "flips.high", "standsOut"])

    @property
    def checks(self) -> DataFrame:
        """A row for each limit of `require` and each model."""
        return _frame(self.json["verdict"].get("checks", ()), ["model", "slice", "name", "limit", "outcome", "message"])

    @property
    def metrics(self) -> DataFrame:
        """A row for each model, with its task's metrics on clean samples and its robust accuracy."""
        rows = (
            {
                "model": model["name"],
                "group": model["group"],
                **model.get("metrics", {}),
                "robustAccuracy": model.get("robustAccuracy"),
            }
            for model in self.json["models"]
        )
        return _frame(rows, ["model", "group"])

    def report(self, out: PathLike = ".") -> Path:
        """Writes the report to an .html file or into a folder, and returns its path."""
        return Path(call("report", *flags("out", out), "--", self.run_id, progress=False)["html"])

    def export(self, out: PathLike) -> Path:
        """Saves the challenges as a collection that `replay` takes, in a new or empty folder."""
        return Path(call("export", *flags("out", out), "--", self.run_id, progress=False)["folder"])

    def __repr__(self) -> str:
        return f"<aeb run {self.run_id}: {self.outcome or self.status}>\n{self.summary}".strip()

    def _repr_html_(self) -> str:
        try:
            with tempfile.TemporaryDirectory() as folder:
                page = self.report(folder).read_text(encoding="utf-8")
        except AebError as error:
            return f"<pre>{html.escape(f'{self!r}')}\n\nThere is no report: {html.escape(str(error))}</pre>"
        # In an inline frame, a link to "#section" would load the notebook's own address.
        page = page.replace('<a href="#', '<a href="about:srcdoc#')
        return (
            f'<iframe sandbox="" title="aeb report" srcdoc="{html.escape(page)}" '
            'style="width: 100%; height: 800px; border: 0; background: white"></iframe>'
        )


class ReplayResult(_Result):
    """A model's figures on a collection."""

    @property
    def outcome(self) -> Outcome | None:
        """None where neither a limit nor a baseline was given."""
        return self.json["outcome"] if self.json["checks"] else None

    @property
    def warnings(self) -> list[str]:
        return list(self.json["warnings"])

    @property
    def challenges(self) -> DataFrame:
        """A row for each challenge. What happened to each sample is in `json`."""
        per_sample = ("flipped", "rejected", "counted", "unscored")
        rows = ({key: row[key] for key in row if key not in per_sample} for row in self.json["challenges"])
        return _frame(rows, ["id", "description", "flipRate", "flips.low", "flips.high", "collectionFlipRate"])

    @property
    def checks(self) -> DataFrame:
        return _frame(self.json["checks"], ["gate", "challenge", "outcome", "message"])

    def __repr__(self) -> str:
        model, collection = self.json["model"]["name"], self.json["collection"]["name"]
        return f"<aeb replay of {model} on {collection}: {self.outcome or 'no limits given'}>"

    def _repr_html_(self) -> str:
        lines = "\n".join([repr(self), *(check["message"] for check in self.json["checks"]), *self.warnings])
        return f"<pre>{html.escape(lines)}</pre>{self.challenges.iloc[:, 1:6].to_html(index=False)}"
