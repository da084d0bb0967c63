"""Coverage-guided fuzzing of Atelier's own parsers, on Linux: python -m benchmarks.fuzz [TARGET ...] [--seconds N]

A parser may refuse with a sentence. Any other exception, a wrong answer or a slow input is a finding: it is printed,
and the input is saved.
"""

import argparse
import io
import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import atheris
from PIL import Image

PARSERS = [
    "atelier_core.commands",
    "atelier_core.community.words",
    "atelier_core.pictures",
    "atelier_bot.slack.parsing",
]
PARSERS += ["atelier_engine.faces.language", "atelier_engine.style.layers"]
SLOW_SECONDS = 5
MOST_PIXELS = 4_000_000
"""A larger picture is inspected and not decoded, which would take the whole run."""
type Check = Callable[[bytes], None]
type Target = tuple[Check, list[bytes]]


def as_text(check: Callable[[str], None], *examples: str) -> Target:
    return lambda data: check(data.decode(errors="ignore")), [example.encode() for example in examples]


def check_options(command, values) -> None:
    """What is accepted must come back the same from a job's row."""
    from atelier_core.commands.base import Request
    from atelier_core.commands.catalogue import dump_request, load_request

    parsed = command.parse(values)
    if isinstance(parsed, Request):
        row = json.dumps(dump_request(parsed), allow_nan=False)
        assert load_request(json.loads(row)) == parsed
        assert 0 < parsed.effort < math.inf


def mentions() -> Target:
    from atelier_bot.slack.parsing import parse
    from atelier_core.commands.catalogue import COMMANDS

    commands = {command.name: command for command in COMMANDS}
    catalogue = SimpleNamespace(commands=commands, options=lambda name: commands[name].chat_options())

    def check(text: str) -> None:
        name, values = parse(text, catalogue, "UBOT")
        if name in commands:
            check_options(commands[name], values)

    examples = [f"<@UBOT> {command.name} {command.example}" for command in COMMANDS]
    loose = "hey <@UBOT|a>: `edit “it's &lt;sad&gt;” seed = 7, <https://a.example|b> strength='1'`"
    return as_text(check, *examples, loose, "moderate block <@U1|ann> channel=<#C1|art>")


def options() -> Target:
    from atelier_core.commands.catalogue import COMMANDS
    from atelier_core.commands.options import Kind, as_typed

    commands = {command.name: command for command in COMMANDS}

    def check(text: str) -> None:
        name, *lines = text.split("\n")
        if name in commands:
            check_options(commands[name], dict(line.partition("=")[::2] for line in lines))

    def examples(command):
        needed = [f"{each.name}=7" for each in command.options() if each.required or each.name == command.free_text]
        for option in command.options():
            value = "3,1" if option.kind is Kind.TEXT else as_typed(option.maximum or option.default or 1)
            yield "\n".join([command.name, *needed, f"{option.name}={value}"])

    return as_text(check, *(example for command in COMMANDS for example in examples(command)))


def words() -> Target:
    from atelier_core.community.words import blocked_word, offensive_word

    def check(text: str) -> None:
        term, _, prompt = text.partition("\n")
        offensive_word(prompt)
        blocked_word(prompt, [term])
        assert blocked_word(f"{prompt} gizmo", ["gizmo"]), "what comes before a blocked word hides it"
        if any(letter.isascii() and letter.isalpha() for letter in term):
            assert blocked_word(term, [term]), "a blocked term does not match itself"

    return as_text(check, "gizmo\na g.i.z.m.o face", "café 猫\nＣＡＦÉ 🙂 c4fe", "b00k!s\nbooook$", "aab\naaab")


def prompts() -> Target:
    from atelier_engine.faces.language import read_prompt

    def check(text: str) -> None:
        assert all(wish.words for wish in read_prompt(text)), "an empty wish"

    examples = (
        "A really sad face",
        "take off her glasses, and no hair!",
        "turn him into a zombie with red & blue hair",
    )
    return as_text(check, *examples, "“don’t smile” but wearing a hat", "turn the head left; without a beard")


def layers() -> Target:
    from atelier_engine.errors import EngineError
    from atelier_engine.style.layers import parse_layers

    def check(text: str) -> None:
        with suppress(EngineError):
            assert math.isclose(sum(parse_layers(text).values()), 1)

    return as_text(check, "relu1_1:3, relu2_1", "RELU4_2 : 1e308 relu5_1:1e30", "relu3_3:1e-320")


def pictures() -> Target:
    from atelier_core.pictures import inspect_picture, read_picture
    from atelier_core.pictures.header import MIN_SIDE_PIXELS

    def check(data: bytes) -> None:
        info = inspect_picture(data)
        if info.width * info.height <= MOST_PIXELS:
            picture = read_picture(data)
            assert picture.mode in ("RGB", "RGBA")
            assert min(picture.size) >= MIN_SIDE_PIXELS, f"{info} was read as {picture.size}"

    def example(kind: str, mode: str) -> bytes:
        file, exif = io.BytesIO(), Image.Exif()
        exif[0x112] = 6
        Image.linear_gradient("L").resize((24, 16)).convert(mode).save(file, kind, exif=exif.tobytes())
        return file.getvalue()

    modes = {"PNG": "RGBA P LA I;16", "JPEG": "RGB L CMYK", "TIFF": "RGB CMYK F 1", "GIF": "P", "BMP": "RGB P"}
    modes |= {"WebP": "RGB RGBA", "AVIF": "RGB", "HEIF": "RGB"}
    return check, [example(kind, mode) for kind, names in modes.items() for mode in names.split()]


TARGETS = {target.__name__: target for target in (mentions, options, words, prompts, layers, pictures)}


def fuzz(name: str, seconds: int, folder: Path) -> None:
    """It ends the process."""
    from atelier_core.errors import RefusalError

    with atheris.instrument_imports(include=PARSERS):
        check, examples = TARGETS[name]()
    for number, example in enumerate(examples):
        (folder / str(number)).write_bytes(example)

    def check_or_refuse(data: bytes) -> None:
        with suppress(RefusalError):
            check(data)

    limits = [f"-max_total_time={seconds}", f"-timeout={SLOW_SECONDS}", "-max_len=4096", "-seed=1"]
    atheris.Setup([name, str(folder), f"-artifact_prefix={folder}/", *limits], check_or_refuse)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", metavar="TARGET", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=10, help="for each target")
    parser.add_argument("--corpus", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.corpus:
        fuzz(*arguments.targets, arguments.seconds, arguments.corpus)
    findings = 0
    for name in arguments.targets:
        corpus = tempfile.mkdtemp(prefix=f"atelier-fuzz-{name}-")
        command = [sys.executable, "-m", __spec__.name, name, f"--seconds={arguments.seconds}", f"--corpus={corpus}"]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done := re.search(r"Done (\d+) runs", run.stderr):
            print(f"{name}: {int(done[1]):,} inputs, nothing found", flush=True)
        else:
            findings += 1
            print(f"{name}: FOUND\n{run.stdout[-1500:]}{run.stderr[-1500:]}", flush=True)
    return min(1, findings)


if __name__ == "__main__":
    raise SystemExit(main())
