"""The trainer as a process: signals, pipes and exit codes."""

import pytest

from support import Process, batch, frame, frames, probe, run_here, write_job

# Only a CPU resumes exactly.
SETTINGS = {
    "device": "cpu",
    "precision": "auto",
    "distillation": 0.1,
    "loss": "fragility",
}


def test_a_killed_run_resumes_to_the_same_bytes(cnn, tmp_path):
    unbroken = run_here(write_job(tmp_path / "unbroken", cnn, **SETTINGS), probe(cnn) + frames(range(40)))
    job = write_job(tmp_path / "killed", cnn, checkpointSeconds=0, **SETTINGS)
    with Process(job) as trainer:
        trainer.send(probe(cnn) + frames(range(20)))
        trainer.until("checkpoint", step=15)
        trainer.kill()
    with Process(job) as trainer:
        trainer.send(probe(cnn))
        step = trainer.until("ready")["step"]
        assert 15 <= step <= 20
        trainer.send(frames(range(step, 40)))
        trainer.stdin.close()  # after the last frame this is no request to stop
        assert trainer.until("done") == unbroken[-1]
        assert trainer.wait() == 0
    assert (tmp_path / "killed/trained.onnx").read_bytes() == (tmp_path / "unbroken/trained.onnx").read_bytes()


def test_names_a_full_disk_and_leaves_no_draft(cnn, tmp_path):
    job = write_job(tmp_path, cnn, checkpointSeconds=0)
    full = "import errno, os, runpy\ndef fsync(_): raise OSError(errno.ENOSPC, 'full')\nos.fsync = fsync\n"
    with Process(job, ["-c", full + "runpy.run_module('aeb_trainer', run_name='__main__')"]) as trainer:
        trainer.send(probe(cnn) + frames(range(1)))
        assert "is full. Free some space" in trainer.until("error")["message"]
        assert trainer.wait() == 2
    assert not list((tmp_path / "checkpoints").iterdir())


@pytest.mark.parametrize("stop", [Process.terminate, lambda trainer: trainer.stdin.close()], ids=["SIGTERM", "EOF"])
def test_checkpoints_and_exits_when_told_to_stop_or_left_alone(cnn, tmp_path, stop):
    with Process(write_job(tmp_path, cnn, steps=1000)) as trainer:
        trainer.send(probe(cnn))
        trainer.until("ready")
        # More than the pipe and the read-ahead hold, so some steps are done once it is sent. It ends in mid-frame.
        trainer.send(frames(range(400))[:-10])
        stop(trainer)
        assert 0 < trainer.until("checkpoint")["step"] < 400
        assert trainer.wait() == 75
    assert not (tmp_path / "trained.onnx").exists()


def test_a_nan_loss_is_one_error_event_and_exit_code_2(cnn, tmp_path):
    with Process(write_job(tmp_path, cnn)) as trainer:
        trainer.send(probe(cnn) + frame(0, batch(0) | {"clean/x": batch(0)["clean/x"] * float("nan")}))
        assert "NaN or infinite at step 0" in trainer.until("error")["message"]
        assert trainer.wait() == 2
    assert not (tmp_path / "trained.onnx").exists()
