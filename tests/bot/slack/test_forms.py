"""Slash commands, shortcuts and the modals that they open."""

import pytest

from atelier_bot.slack import forms
from atelier_core.commands.catalogue import COMMANDS
from tests.support import block_kit
from tests.support.chat import Picture
from tests.support.easel import picture_bytes
from tests.support.slack_chat import SlackChat, channel_id

PHOTO, PAINTING = Picture(picture_bytes("teal"), "me.png"), Picture(picture_bytes("red"), "poppies.png")


def inputs(view):
    return {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}


@pytest.mark.parametrize("command", [command for command in COMMANDS if command.options()], ids=lambda each: each.name)
def test_every_command_has_a_modal_within_slacks_limits(command):
    styles = [f"style {number}" for number in range(120)]
    view = forms.modal(command.name, command.options(), forms.Memo("C1", None, None), initial={}, styles=styles)
    assert list(block_kit.faults(view)) == []
    assert list(inputs(view)) == [option.name for option in command.options()]


async def test_stylize_asks_for_each_picture_by_itself_and_outlasts_a_restart(chat, easel, storage):
    assert await chat.slash("/stylize") is None
    (view,) = chat.server.views
    assert inputs(view)["photo"]["max_files"] == inputs(view)["painting"]["max_files"] == 1
    await chat.stop()
    await chat.start()
    status = await chat.submit(view, painting=PAINTING, photo=PHOTO, strength=0.5, quality="draft")
    assert await chat.submit(view, photo=PHOTO) is None  # the view's id stands for the request
    (job,) = easel.finish_all()
    assert (job.request.photo, job.request.strength, job.request.quality) == (
        storage.files.put(PHOTO.data),
        0.5,
        "draft",
    )
    result = await chat.until(lambda seen: "Again" in seen.buttons)
    assert (status.handle.thread, result.handle.thread) == (None, status.handle.ts)


async def test_what_was_typed_is_kept_in_the_form(chat, easel):
    await chat.slash("/stylize Starry Night strength=0.8 quality=Draft private=yes")
    await chat.submit(chat.server.views[-1], photo=PHOTO)
    request = easel.claim().job.request
    assert (request.style, request.strength, request.quality, request.private) == ("starry night", 0.8, "draft", True)


async def test_a_bad_value_is_refused_before_a_form_opens(chat):
    assert "Strength must be" in (await chat.slash("/stylize strength=lots")).text
    assert chat.server.views == []


async def test_edit_runs_at_once_with_words_and_asks_without(chat):
    assert "“A really sad face”" in (await chat.slash("/edit A really sad face")).text
    assert chat.server.views == []
    await chat.slash("/edit")
    assert next(iter(inputs(chat.server.views[0]))) == "prompt"
    assert "“R&amp;B <3”" in (await chat.submit(chat.server.views[0], prompt="R&amp;B <3")).text


async def test_a_saved_style_joins_the_menu(chat, easel):
    await chat.slash("/atelier style save poppies")
    await chat.submit(chat.server.views[-1], painting=PAINTING)
    easel.finish_all()
    await chat.slash("/stylize")
    assert "“poppies”" in (await chat.submit(chat.server.views[-1], photo=PHOTO, style="poppies")).text


async def test_a_member_can_be_picked_in_a_form(chat):
    await chat.slash("/atelier moderate block", by="mod")
    assert "Blocked members: @bob" in (await chat.submit(chat.server.views[-1], by="mod", member="bob")).text


async def test_the_prefix_renames_every_command(storage, settings):
    async with SlackChat(storage, settings.model_copy(update={"slack_command_prefix": "art-"})) as chat:
        assert "Cancel" in (await chat.slash("/art-edit sad")).buttons
        help_text = (await chat.slash("/art-atelier")).text
        assert "/art-stylize" in help_text
        assert "/art-atelier queue" in help_text
        acknowledgement = await chat.server.push("slash_commands", chat.slash_payload("/edit sad"))
        assert "ATELIER_SLACK_COMMAND_PREFIX" in acknowledgement["payload"]["text"]


async def test_a_channel_without_the_bot_is_asked_to_invite_it_and_costs_nothing(chat, easel):
    chat.server.channels.remove(channel_id("art"))
    await chat.slash("/stylize")
    for answer in (await chat.slash("/edit sad"), await chat.submit(chat.server.views[0], photo=PHOTO)):
        assert "/invite @atelier" in answer.text
    assert easel.claim() is None


async def test_a_whisper_outlasts_its_response_url(chat):
    expired = chat.server.new_hook(channel_id("art"), "UANN", uses=0)
    await chat.server.push("slash_commands", {**chat.slash_payload("/atelier queue"), "response_url": expired})
    await chat.settle()
    assert [post.only_for for post in chat.server.posts] == ["UANN"]


async def test_a_form_that_came_too_late_is_explained(chat):
    stale = chat.server.new_trigger(age=4)
    await chat.server.push("slash_commands", {**chat.slash_payload("/stylize"), "trigger_id": stale})
    await chat.settle()
    assert "try again" in chat.server.posts[0].content["text"]


@pytest.mark.parametrize(
    ("shortcut", "filled", "asked"), [("use_as_photo", "photo", "painting"), ("use_as_style", "painting", "photo")]
)
async def test_a_shortcut_asks_for_the_rest_and_the_poster_may_delete(chat, easel, storage, shortcut, filled, asked):
    await chat.shortcut(shortcut, PAINTING, poster="bob", thread_ts="1600000000.000001")
    (view,) = chat.server.views
    assert filled not in inputs(view)
    assert ("style" in inputs(view)) == (filled == "photo")
    status = await chat.submit(view, **{asked: PHOTO})
    assert status.handle.thread == "1600000000.000001"
    assert getattr(easel.finish_all()[0].request, filled) == storage.files.put(PAINTING.data)
    result = await chat.until(lambda seen: "Delete" in seen.buttons)
    assert "Only" in (await chat.press(result, "Delete", by="cat")).text
    assert "Deleted" in (await chat.press(result, "Delete", by="bob")).text


async def test_a_shortcut_needs_a_picture(chat):
    notes = chat.server.new_file("notes.txt", b"notes", "text/plain")
    assert "no picture" in (await chat.shortcut("use_as_photo", notes)).text


async def test_edit_further_asks_in_a_modal_and_answers_in_the_thread(chat, easel):
    await chat.slash("/edit sad")
    easel.finish_all()
    result = await chat.until(lambda seen: "Edit further" in seen.buttons)
    status = await chat.press(result, "Edit further", prompt="with glasses")
    assert "“with glasses”" in status.text
    assert status.handle.thread == result.handle.thread
    assert [call.arguments["replace_original"] for call in chat.server.called("response_url")] == [True]  # resets More


async def test_a_posted_picture_can_go_to_another_command_that_takes_it(chat, easel, storage):
    await chat.shortcut("use_as_style", PAINTING)
    await chat.press_in_form(chat.server.views[-1], "Style save instead")
    await chat.submit(chat.server.views[-1], title="poppies")
    request = easel.claim().job.request
    assert (request.name, request.painting) == ("style save", storage.files.put(PAINTING.data))


async def test_what_a_shortcut_makes_from_a_result_is_forgotten_with_it(chat, easel):
    await chat.send("stylize", photo=PHOTO, by="bob")
    easel.finish_all()
    await chat.until(lambda seen: "Again" in seen.buttons)
    (upload,) = (post for post in chat.server.posts if post.files)
    await chat.shortcut("use_as_style", chat.server.files[upload.files[0]]["info"], poster="bot")
    await chat.submit(chat.server.views[-1], photo=PAINTING)
    assert "Erased 2 jobs" in (await chat.press(await chat.send("forget", by="bob"), "Erase everything", by="bob")).text
