"""The package against the real command, which `npm run build` has built."""

import html
import importlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest

import aeb
from aeb import locate
from aeb.arguments import environment_for, flags

ROOT = Path(__file__).resolve().parents[2]
RECORDED = ROOT / "test/fixtures/upgrades/004-v0.1.0"
DEMO = ROOT / "examples/fashion-mnist"
MARKUP = """a: "b" <i>'no'</i> $HOME 😀"""


@pytest.fixture(scope="module", autouse=True)
def folder() -> Iterator[Path]:
    """The working folder, with a collection and a home. It is not under pytest's own, which Postgres cannot enter."""
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        Path(name).chmod(0o755)
        for variable in [each for each in os.environ if re.match("AEB_(?!CACHE)|TEMPORAL_|DATABASE_URL", each)]:
            patch.delenv(variable)
        patch.setenv("AEB_COMMAND", str(ROOT / locate.ENTRY))
        patch.setenv("AEB_HOME", f"{name}/home")
        patch.setenv("AEB_PROCESSES", "1")
        patch.chdir(name)
        zipfile.ZipFile(RECORDED / "collection.zip").extractall("-the collection")
        yield Path(name)
        aeb.call("down", progress=False)


@pytest.fixture(scope="module")
def finished() -> aeb.RunResult:
    """An interrupt comes with the first line of progress, and the run is then followed again."""
    lines: list[str] = []
    # A shell starts a background job with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt_once(line: str) -> None:
        lines.append(line)
        if len(lines) == 1:
            signal.raise_signal(signal.SIGINT)

    settings = {
        "name": MARKUP,
        "models.0.name": MARKUP,
        "models.0.scale": 1 / 255,
        "conditions": {"exposure": {"change": (-3, 0)}},
        "search": {"generations": 1, "population": 4, "finalists": 1, "confirmSamples": 200, "finalistSamples": 20},
        "require.maxFlipRate": 0.01,
    }
    data = DEMO / "test-images-idx3-ubyte.gz"
    run_id = aeb.start(model=DEMO / "model.onnx", data=[data], settings=settings, run_id="first", progress=False)
    with pytest.raises(KeyboardInterrupt):
        aeb.wait(run_id, progress=interrupt_once)
    assert "The run goes on. aeb.wait('first')" in lines[-1]
    return aeb.wait(run_id, progress=False)


def failure_of(result: aeb.RunResult | aeb.ReplayResult) -> str:
    assert not result
    with pytest.raises(AssertionError) as failure:
        aeb.assert_passes(result)
    return str(failure.value)


def test_a_run_that_fails_its_check_is_a_result_with_frames(finished: aeb.RunResult) -> None:
    document = finished.json
    assert (finished.status, finished.outcome, document["name"]) == ("completed", "fail", MARKUP)
    assert finished.challenges[["low", "high"]].values.tolist() == [each["interval"] for each in document["challenges"]]
    assert finished.curves["flipRate"].tolist() == [point["flipRate"] for point in document["curves"][0]["points"]]
    assert finished.metrics.set_index("model")["accuracy"][MARKUP] == document["models"][0]["cleanAccuracy"]
    assert finished.slices["flips.value"].max() > 0
    assert finished.checks[["name", "outcome"]].values.tolist() == [["maxFlipRate", "fail"]]
    assert failure_of(finished).startswith(f"The run first fails:\n  fail, {MARKUP}: {finished.checks.message[0]}")


def test_only_a_completed_run_with_a_pass_passes(finished: aeb.RunResult) -> None:
    def changed(outcome: str | None, status: str = "completed") -> aeb.RunResult:
        verdict = {**finished.json["verdict"], "outcome": outcome, "checks": []}
        return aeb.RunResult({**finished.json, "status": status, "verdict": verdict})

    aeb.assert_passes(changed("pass"))
    assert "inconclusive, which is no pass" in failure_of(changed("inconclusive"))
    assert "checked nothing" in failure_of(changed(None))
    assert "is cancelled" in failure_of(changed("pass", "cancelled"))
    assert changed(None).checks["outcome"].tolist() == []


def test_the_report_is_shown_in_a_sandbox(finished: aeb.RunResult) -> None:
    frame = re.fullmatch(r'<iframe sandbox="" [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', finished._repr_html_())
    assert frame
    page = html.unescape(frame[1])
    assert '<a href="about:srcdoc#conditions">' in page
    assert "<i>" not in page
    assert MARKUP in html.unescape(page)


def test_a_replay_passes_only_with_a_limit_that_is_shown_to_hold() -> None:
    result = aeb.replay("-the collection", model=RECORDED / "model.onnx", max_flip_rate=0.9, progress=False)
    recorded = json.loads((RECORDED / "replay.json").read_text())
    assert result.challenges["flipRate"].tolist() == [each["flipRate"] for each in recorded["challenges"]]
    assert re.search("is inconclusive, which is no pass:\n  inconclusive: .* limit of 90", failure_of(result))
    assert "<table" in result._repr_html_()
    assert "checked nothing" in failure_of(aeb.ReplayResult(recorded))


def test_a_function_of_a_package_is_a_model(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "colours").mkdir()
    (tmp_path / "colours/__init__.py").write_text("REDS = [40, 52, 64, 76]")
    (tmp_path / "colours/model.py").write_text(
        f"import sys\nfrom . import REDS\nassert sys.prefix == {sys.prefix!r}\n"
        "def predict(pictures):\n"
        "    return [[-abs(each[..., 0].mean() - red) for red in REDS] for each in pictures]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    predict = importlib.import_module("colours.model").predict
    result = aeb.replay("-the collection", model=predict, max_flip_rate=1, progress=False)
    assert result.json["cleanAccuracy"] == 1
    aeb.assert_passes(result)


def test_a_script_that_would_start_itself_again_is_stopped(tmp_path: Path) -> None:
    script = tmp_path / "unguarded.py"
    script.write_text("import aeb\ndef predict(batch): ...\naeb.replay('-the collection', model=predict)\n")
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    ended = subprocess.run([sys.executable, script], env=env, capture_output=True, text=True, check=False)
    assert re.search(r"aeb imports \S+unguarded.py:predict .* `if __name__", ended.stderr)


def test_what_no_other_process_could_use_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(aeb.UserError, match="top level of a module"):
        environment_for(lambda batch: batch)
    with pytest.raises(aeb.UserError, match="Save it to a file"):
        flags("data", {"a": [1]})
    cell = type(sys)("cell")
    monkeypatch.setitem(sys.modules, "cell", cell)
    exec("def predict(batch): ...", vars(cell))
    with pytest.raises(aeb.UserError, match="%%writefile"):
        environment_for(cell.predict)


def test_shares_have_no_exponent() -> None:
    assert flags("x", [1e-5, 0, 10, 0.1]) == ["--x=0.00001", "--x=0", "--x=10", "--x=0.1"]


def test_a_mistake_raises_the_message_of_the_command() -> None:
    with pytest.raises(aeb.UserError, match="Give a share from 0 to 1"):
        aeb.replay("-the collection", model="model.onnx", max_flip_rate=2, progress=False)


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("""echo '{"runId": "r", "status": "cancelled", "error": null}'; exit 1""", aeb.RunFailedError, "cancelled"),
        ("""echo '{"error": {"message": "No space."}}'; exit 1""", aeb.AebError, "No space"),
        ("echo 'out of memory' >&2; kill -9 $$", aeb.AebError, "signal 9 .*\nout of memory"),
    ],
)
def test_an_ending_without_a_verdict_raises(
    body: str, error: type[Exception], message: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "aeb").write_text(f"#!/bin/sh\n{body}\n")
    (tmp_path / "aeb").chmod(0o755)
    monkeypatch.delenv("AEB_COMMAND")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(error, match=message):
        aeb.wait("r", progress=False)


def test_an_installed_package_finds_the_checkout_that_it_came_from(tmp_path: Path) -> None:
    checkout, site = tmp_path / "my checkout", tmp_path / "site"
    shutil.copytree(ROOT / "python/aeb", site / "aeb")
    files = {
        site / "aeb-0.1.0.dist-info/direct_url.json": json.dumps({"url": (checkout / "python").as_uri()}),
        site / "aeb-0.1.0.dist-info/METADATA": "Name: aeb",
        checkout / locate.READY: "",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "node").symlink_to(str(shutil.which("node")))
    code = "import aeb.locate; print(aeb.locate.find_command()[1])"
    env = {"PATH": str(tmp_path), "PYTHONPATH": str(site)}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == str(
        checkout / locate.ENTRY
    )


def test_the_package_has_the_version_of_the_command() -> None:
    version = json.loads((ROOT / "package.json").read_text())["version"]
    assert f'\nversion = "{version}"\n' in (ROOT / "python/pyproject.toml").read_text()
