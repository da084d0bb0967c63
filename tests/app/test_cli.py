"""The command line, without models."""

import json
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from atelier.cli.main import main
from atelier.worker.presence import Presence
from atelier_core.queue.job import State, find_job
from tests.support.jobs import submit
from tests.support.scenes import PHOTO

pytestmark = pytest.mark.usefixtures("settings")


def modules_after(code):
    code += "\nimport sys; print(*sys.modules)"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_help_needs_neither_torch_nor_a_database():
    loaded = modules_after("from atelier.cli.parser import build_parser; build_parser().format_help()")
    assert not {"torch", "sqlalchemy", "discord", "PIL"} & set(loaded)


def test_the_bot_never_imports_torch():
    adapters = ", ".join(f"atelier_bot.{name}.adapter" for name in ("discord", "slack", "studio"))
    loaded = modules_after(f"import atelier.cli.parser, atelier.checks, atelier_bot.service, {adapters}")
    assert not {"torch", "numpy", "atelier_engine"} & set(loaded)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stylize photo.png photo.png -o out.png --strength 9", "Strength must be a number from 0 to 2."),
        ("stylize photo.png photo.png -o out.png --weights 1,x", "Weights must be positive numbers"),
        ("stylize photo.png photo.png -o out.txt", "must end in one of"),
        ("stylize photo.png photo.png -o nowhere/out.png", "does not exist"),
        ("stylize photo.png photo.png -o out.png --before out.png", "same name"),
        ("stylize photo.png photo.png", "required: -o"),
        ("stylize . photo.png -o .", "no photo is overwritten"),
        ("stylize . photo.png -o out.png", "must name a folder too"),
        ("stylize photo.png fauve -o ./photo.png", "photo.png is not overwritten"),
        ("edit sad --photo photo.png -o out.png --before photo.png", "photo.png is not overwritten"),
        ("stylize photo.png stary-night -o out.png", "did you mean “starry night”?"),
        ("stylize photo.png monet -o out.png", "the styles are "),
        ("stylize photo.png fauve -o out.png --keep-colors", "(did you mean --keep-colours?); see `atelier stylize"),
        ("stylize photo.png fauve -o out.png --gif steps.png", "must end in .gif"),
        ("edit a sad face -o out.png", "put quotes round a prompt"),
        ("morph 7 99999999999 -o out.mp4", "not a number such as 7"),
        ("edit -o out.png", "Say what to change"),
        (f"edit {'a' * 1001} -o out.png", "at most 1,000 characters"),
        ("edit sad -o out.png --video out.avi", ".mp4 or .gif"),
        ("jobs retry 7", "There is no job 7"),
        ("restore nowhere", "not a whole backup"),
        ("stylise", "did you mean stylize?"),
    ],
    ids=lambda value: value[:50],
)
def test_a_refusal_is_one_sentence_and_status_2(line, cause, capsys):
    Path("photo.png").write_bytes(PHOTO.data)
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert not Path("out.png").exists()


def test_a_slip_in_a_file_name_is_refused_before_torch_loads():
    Path("notes.png").write_text("not a picture")
    lines = [["stylize", "absent.jpg", "fauve"], ["edit", "sad", "--photo", "notes.png"]]
    code = f"from atelier.cli.main import main\nassert [main([*line, '-o', 'out.png']) for line in {lines}] == [2, 2]"
    assert "torch" not in modules_after(code)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_among_the_first_imports_prints_nothing():
    code = """import signal, sys
sys.addaudithook(lambda event, of: event == "import" and of[0] == "pydantic" and signal.raise_signal(signal.SIGINT))
signal.signal(signal.SIGINT, signal.default_int_handler)
import atelier.__main__"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (-signal.SIGINT, "", "")


@pytest.mark.parametrize(("line", "printed"), [("", "usage: atelier"), ("--version", version("atelier-bot"))])
def test_with_no_command_it_introduces_itself(line, printed, capsys):
    assert main(line.split()) == 0
    assert capsys.readouterr().out.startswith(printed)


def test_an_operator_lists_inspects_retries_and_cancels(storage, easel, capsys):
    job = submit(storage, "A")
    easel.fail(easel.claim(), "It broke.")
    submit(storage, "B")
    assert main(["jobs", "list", "--state", "failed"]) == 0
    _, row = capsys.readouterr().out.splitlines()
    assert row.split()[3:] == ["failed", "edit", "test:home", "A", "It", "broke."]
    assert main(["jobs", "show", "#1"]) == 0
    assert json.loads(capsys.readouterr().out)["request"]["values"]["prompt"] == job.request.prompt
    for action, state in (("retry", State.WAITING), ("cancel", State.CANCELLED)):
        assert main(["jobs", action, "1"]) == 0
        assert storage.database.read(find_job, job.id).state is state
    assert main(["jobs", "cancel", "1"]) == 2


def test_backup_and_restore_move_an_installation(storage, monkeypatch, capsys):
    submit(storage, "A")
    assert main(["backup", "saved"]) == 0
    monkeypatch.setenv("ATELIER_DATA_DIR", "elsewhere")
    assert main(["restore", "saved"]) == 0
    assert main(["jobs"]) == 0
    assert "waiting" in capsys.readouterr().out


def test_health_asks_for_a_worker_on_this_machine(storage, easel):
    assert main(["health"]) == 1
    with Presence(storage.database, "cpu", 60) as presence:
        presence.be_ready()
        assert main(["health"]) == 0
    assert main(["health"]) == 1


def test_doctor_repeats_why_a_worker_has_no_models(storage, monkeypatch, capsys):
    monkeypatch.setenv("ATELIER_MODELS_DIR", "models")
    with Presence(storage.database, "cpu", 60) as presence:
        presence.report("Could not download VGG16.")
        assert main(["doctor"]) == 1
    assert "Could not download VGG16." in capsys.readouterr().out


def test_doctor_gives_a_remedy_for_each_fault(monkeypatch, capsys):
    monkeypatch.setenv("ATELIER_MODELS_DIR", "models")
    assert main(["doctor"]) == 0
    assert "atelier models pull" in capsys.readouterr().out
    Path("models").mkdir(exist_ok=True)
    Path("models/face_detection_yunet_2023mar.onnx").write_text("not a model")
    monkeypatch.setenv("ATELIER_DEVICE", "cuda:99")
    monkeypatch.setenv("ATELIER_DATABASE_URL", "mysql://nothing")
    assert main(["doctor"]) == 1
    report = capsys.readouterr().out
    assert report.count("FIX") == 3
    assert all(remedy in report for remedy in ("set ATELIER_DEVICE", "ATELIER_DATABASE_URL must", "delete it"))
