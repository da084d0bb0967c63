"""The command line and the Python API, on the real models."""

import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from skimage import data

import atelier
from atelier.cli import making
from atelier.cli.main import main
from atelier_core.settings import Settings

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("settings")]
QUICK = ["--size", "96", "--quality", "draft"]


@pytest.fixture(scope="module")
def art():
    return atelier.Atelier(Settings(_env_file=None))


@pytest.fixture(autouse=True)
def _one_load_of_the_models(art, monkeypatch, settings):
    monkeypatch.setattr(making, "_atelier", lambda: art)
    Image.fromarray(data.coffee()).save("coffee.png")


def pixels(picture):
    return np.asarray((Image.open(picture) if isinstance(picture, str) else picture).convert("RGB"), float)


def distance(first, second):
    return np.abs(pixels(first) - pixels(second)).mean()


def test_stylize_writes_what_it_is_asked_for(capsys):
    outputs = ["-o", "out.webp", "--before", "before.png", "--gif", "steps.gif", "--json", "--verbose"]
    assert main(["stylize", "coffee.png", "starry night", *QUICK, "--seed", "5", *outputs]) == 0
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert (report["width"], report["height"], report["seed"]) == (96, 64, 5)
    assert report["seconds"] > 0
    assert "style" in err
    assert Image.open("out.webp").format == "WEBP"
    assert distance("out.webp", "before.png") > 10
    assert Image.open("steps.gif").n_frames > 3


def test_strength_0_gives_back_the_input_as_it_was_read():
    assert main(["stylize", "coffee.png", "coffee.png", "--strength", "0", "-o", "out.png"]) == 0
    assert distance("out.png", "coffee.png") == 0


def test_a_folder_is_stylized_past_a_bad_file(capsys):
    Path("photos").mkdir()
    for name in ("a.png", "a.jpg", "b.JPG"):
        Image.open("coffee.png").save(f"photos/{name}")
    Path("photos/0-broken.jpg").write_text("not a picture")
    Path("photos/notes.txt").write_text("left alone")
    assert main(["stylize", "photos", "starry night", *QUICK, "-o", "results"]) == 2
    assert sorted(path.name for path in Path("results").iterdir()) == ["a.jpg.png", "a.png.png", "b.png"]
    assert "0-broken.jpg" in capsys.readouterr().err


def test_a_missing_file_is_named(capsys):
    assert main(["stylize", "absent.jpg", "coffee.png", "-o", "out.png"]) == 2
    assert capsys.readouterr().err == "absent.jpg: No such file or directory.\n"


def test_edit_writes_before_after_and_a_video():
    outputs = ["-o", "after.png", "--before", "before.png", "--video", "morph.mp4"]
    assert main(["edit", "A really sad face", "--seed", "3", "--method", "optimise", "--steps", "3", *outputs]) == 0
    assert Image.open("after.png").size == Image.open("before.png").size == (1024, 1024)
    assert distance("after.png", "before.png") > 0.5
    with av.open("morph.mp4") as video:
        first, *_, last = (frame.to_image().resize((1024, 1024)) for frame in video.decode())
    assert distance(first, "before.png") < distance(first, "after.png")
    assert distance(last, "after.png") < distance(last, "before.png")


def test_the_api_blends_weighted_styles_from_paths_bytes_and_pictures(art):
    red, blue = (
        Image.merge("RGB", [Image.effect_noise((64, 64), 30).point(lambda v, s=s: v * s) for s in scales])
        for scales in ((1.6, 0.3, 0.3), (0.3, 0.3, 1.6))
    )
    photo = Path("coffee.png").read_bytes()
    reddish, bluish = (art.stylize(photo, red, blue, weights=w, size=64, quality="draft") for w in ("4,1", "1,4"))
    assert pixels(reddish.picture)[..., 0].mean() > pixels(bluish.picture)[..., 0].mean() + 30
    with pytest.raises(atelier.RefusalError, match="one number for each"):
        art.stylize(photo, red, weights="1,2")


def test_the_api_draws_a_face_and_goes_on_from_it(art):
    sailor = art.face("an old sailor with a white beard", seed=1)
    smiling = art.edit(smile=1.5, start=sailor)
    assert distance(smiling.before, sailor.picture) < 0.5 < distance(smiling.picture, sailor.picture)


def test_the_api_takes_what_python_programmers_pass(art, monkeypatch):
    asked = []
    monkeypatch.setattr(art, "_make", lambda request, *_: asked.append(request))
    art.morph(np.int64(7), "8")
    art.stylize("coffee.png", style="fauve")
    art.stylize("coffee.png", "fauve")
    assert (asked[0].first, asked[0].second) == ("7", "8")
    assert asked[1] == asked[2]
    for slip in (lambda: art.morph("a.png", "b.png"), lambda: art.morph("7"), lambda: art.edit("sad", start="a.png")):
        with pytest.raises(atelier.RefusalError):
            slip()


def test_stylize_alone_never_asks_for_the_face_models():
    painter = atelier.Atelier(Settings(faces=False, _env_file=None))
    painter.engines.load_all()
    with pytest.raises(atelier.RefusalError, match="ATELIER_FACES"):
        painter.edit("sad")


def test_a_photo_is_edited_in_place_and_marked(art, yunet):
    photo = Image.fromarray(data.astronaut())
    exif = Image.Exif()
    exif[0x010F] = "A camera maker"
    photo.save("portrait.png", exif=exif)
    assert main(["edit", "A really sad face", "--photo", "portrait.png", "-o", "sad.png"]) == 0
    changed = np.abs(pixels("sad.png") - pixels(photo)).max(axis=2) > 0
    assert changed[100:180, 180:270].any()
    assert not changed[380:].any()
    assert not Image.open("sad.png").getexif()
    assert b"compositeWithTrainedAlgorithmicMedia" in Path("sad.png").read_bytes()

    further = art.edit(smile=1, start=art.edit(age=1, photo="portrait.png"))
    assert further.picture.size == photo.size
    assert len(art.morph(further).made.frames) > 10


def test_what_is_trained_is_used_at_once(art, monkeypatch, tmp_path):
    library = art.engines.editor.kit.library
    monkeypatch.setattr(library, "folder", tmp_path)
    monkeypatch.setattr(library, "_folders", (tmp_path, *library._folders))
    monkeypatch.setattr("atelier.api.Atelier", lambda **_: art)
    assert main(["edit", "--direction", "curls", "-o", "out.png"]) == 2
    assert main(["edit", "freckles", "--method", "mapper", "-o", "out.png"]) == 2
    assert main(["train", "direction", "curls", "curly hair", "straight hair"]) == 0
    assert main(["train", "mapper", "freckles", "--steps", "2"]) == 0
    assert main(["edit", "--direction", "curls", "-o", "out.png", "--before", "before.png"]) == 0
    assert distance("out.png", "before.png") > 0.5
    assert main(["edit", "freckles", "--method", "mapper", "-o", "out.png"]) == 0
