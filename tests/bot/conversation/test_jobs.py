"""A job's life, as its member sees it."""

from typing import Annotated

import pytest
from pydantic import Field, create_model

from atelier_bot.conversation import conversation
from atelier_core.commands import catalogue
from atelier_core.commands.faces import Face
from atelier_core.errors import LeaseLostError
from tests.support.chat import Picture
from tests.support.scenes import PAINTING, PHOTO, edited, finish, result_of


async def test_a_stylisation_goes_from_the_queue_through_progress_to_its_result(chat, easel, storage):
    status = await chat.send("stylize", photo=PHOTO, painting=PAINTING, strength=0.8, seed=7)
    assert "Next in the queue · ready in about" in status.text
    assert "Taking the style from sunflowers.png" in status.text
    assert status.buttons == ("Cancel",)

    lease = easel.claim()
    assert storage.files.get(lease.job.request.photo) == PHOTO.data
    assert storage.files.get(lease.job.request.painting) == PAINTING.data
    easel.preview(lease, progress=0.5)
    await chat.until(lambda seen: "50%" in seen.text)
    await chat.until(lambda seen: any(file.data.startswith(b"GIF8") for file in seen.files))

    easel.finish(lease)
    result = await chat.until(result_of(lease.job))
    assert [file.name for file in result.files] == ["atelier-1.png", "atelier-1-progress.gif"]
    assert all(file.description for file in result.files)
    assert "strength 0.8" in result.text
    assert "seed 7" in result.text
    await chat.eventually(lambda seen: not any("Cancel" in message.buttons for message in seen))


async def test_an_edit_brings_before_and_after_and_pings_only_its_member(community, easel):
    _, result = await edited(community, easel)
    assert {"atelier-1.png", "atelier-1-before-and-after.jpg", "atelier-1-progress.gif"} == {
        f.name for f in result.files
    }
    assert result.pinged == {"ann"}


async def test_a_waiting_member_sees_their_place_move(chat, easel):
    await chat.send("edit", prompt="first")
    assert "Number 2 in the queue" in (await chat.send("edit", prompt="second")).text
    assert "0 running and 2 waiting" in (await chat.send("queue")).text
    easel.claim()
    await chat.until(lambda seen: "second" in seen.text and "Next in the queue" in seen.text)


async def test_the_cancel_button_stops_a_running_job(chat, easel):
    status = await chat.send("edit", prompt="sad")
    lease = easel.claim()
    assert "Cancelled #1" in (await chat.press(status, "Cancel")).text
    with pytest.raises(LeaseLostError):
        easel.preview(lease)
    await chat.eventually(lambda seen: not any(message.buttons for message in seen))


async def test_cancel_takes_one_job_or_all(chat, easel):
    for prompt in ("one", "two", "three"):
        await chat.send("edit", prompt=prompt)
    assert "Cancelled #2" in (await chat.send("cancel", job="#2")).text
    assert "Cancelled 2 jobs" in (await chat.send("cancel")).text
    assert easel.claim() is None


async def test_only_its_member_or_a_moderator_cancels_a_job(community):
    status = await community.send("edit", prompt="sad")
    assert "Only the member who asked" in (await community.press(status, "Cancel", by="bob")).text
    assert "Only the member who asked" in (await community.send("cancel", job="1", by="bob")).text
    assert "Cancelled #1" in (await community.press(status, "Cancel", by="mod")).text


async def test_a_failed_job_ends_with_its_reason(chat, easel):
    await chat.send("edit", prompt="sad")
    easel.fail(easel.claim(), "That picture is cut short.")
    failure = await chat.until(lambda seen: "is cut short. It did not count against your quota." in seen.text)
    await chat.press(failure, "Delete")
    await chat.eventually(lambda seen: not any("sad" in each.text for each in seen))


async def test_a_result_made_while_the_bot_is_down_arrives_once(chat, easel):
    await chat.send("edit", prompt="sad")
    lease = easel.claim()
    await chat.stop()
    easel.finish(lease)
    await chat.start()
    await chat.until(result_of(lease.job))
    await chat.eventually(lambda seen: not any("Cancel" in message.buttons for message in seen))
    assert len([*filter(result_of(lease.job), await chat.channel())]) == 1


async def test_a_refused_upload_is_sent_again_lighter(community, easel):
    await community.send("edit", prompt="sad")
    community.refuse_uploads(1)
    _, result = await finish(community, easel)
    assert "atelier-1.jpg" in [file.name for file in result.files]
    assert "Scaled to 48×32 to fit the upload limit" in result.text


async def test_a_file_that_is_no_picture_is_refused_by_name(chat, easel):
    answer = await chat.send("stylize", photo=PHOTO, painting=Picture(b"%PDF-1.7 and so on", "scan.png"))
    assert "Painting (scan.png)" in answer.text
    assert "PDF" in answer.text
    assert easel.claim() is None
    assert await chat.channel() == []


async def test_history_lists_results_and_shows_one_again(chat, easel):
    assert "no results" in (await chat.send("history")).text
    await edited(chat, easel, "a sly grin")
    history = await chat.send("history")
    assert "a sly grin" in history.text
    await chat.press(history, "Show #1")


async def test_a_morph_takes_seeds_and_earlier_results(chat, easel, storage):
    face, _ = await edited(chat, easel)
    await chat.send("morph", first="7", second=f"#{face.id}")
    job, result = await finish(chat, easel)
    assert (job.request.first_state, storage.files.get(job.request.second_state)) == (None, b"state of 1")
    assert [file.name for file in result.files] == ["atelier-2-morph.gif", "atelier-2-video.mp4"]
    assert "not a finished face" in (await chat.send("morph", first="7", second="#99")).text


async def test_help_gives_examples_and_each_commands_options(chat):
    assert "A really sad face" in (await chat.send("help")).text
    assert "draft, standard or best" in (await chat.send("help", command="stylize")).text


async def test_a_new_option_reaches_every_adapter_without_a_change_to_any(chat, easel, monkeypatch):
    freckles = Annotated[int, Field(ge=0, le=9, description="How many freckles")]
    freckled = create_model("Face", __base__=Face, __doc__=Face.__doc__, freckles=(freckles, 0))
    commands = [freckled if command is Face else command for command in catalogue.COMMANDS]
    monkeypatch.setattr(conversation, "COMMANDS", commands)
    monkeypatch.setitem(catalogue.REQUESTS, Face.name, freckled)
    await chat.stop()
    await chat.start()
    await chat.send("face", prompt="a sailor", freckles=4)
    job, result = await finish(chat, easel)
    assert job.request.freckles == 4
    assert "freckles 4" in result.text


MARKUP = [
    "@everyone @here <!channel> <@123456789012345678>",
    "**bold** _it_ ~~x~~ `code` ||spoiler|| [a](b) # big",
    "<script>alert(1)</script> &amp; <b>x</b>",
    "../../etc/passwd ..\\..\\boot.ini",
]


@pytest.mark.parametrize("text", MARKUP)
async def test_prompts_and_file_names_stay_plain_text(chat, easel, text):
    status = await chat.send("stylize", photo=PHOTO, painting=Picture(PAINTING.data, f"{text}.png"))
    assert text[-8:] in status.text
    easel.finish_all()
    _, result = await edited(chat, easel, text)
    details = await chat.press(result, "Details")
    assert text in result.text
    assert text in details.text
    for seen in [status, details, *await chat.channel()]:
        assert seen.pinged <= {"ann"}
        assert all(file.name.startswith("atelier-") and "/" not in file.name for file in seen.files)
