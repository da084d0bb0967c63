"""Buttons, the More menu, modals and message actions."""

import pytest

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.discord.pictures import posted_in
from atelier_bot.platform import UNKNOWN_POSTER
from atelier_core.commands.catalogue import COMMANDS


@pytest.fixture
def post(chat):
    async def post(*pictures):
        files = [(picture.name, picture.data) for picture in pictures]
        return await chat.members["home", "bob"].send(chat.place(), "Look", attachments=files)

    return post


@pytest.fixture
def choose(chat):
    return lambda action, message: chat.act(chat.members["home", "ann"].context_menu(chat.place(), action, message))


@pytest.fixture
def submit(chat):
    async def submit(shown, **values):
        return chat.answer_to(await chat.act(chat.members["home", "ann"].submit_modal(shown, values)))

    return submit


def fields(shown):
    return {field["component"]["custom_id"]: field["component"] for field in shown.modal["components"]}


async def restart(chat):
    await chat.stop()
    await chat.start()


async def test_the_menu_and_its_modal_outlive_a_restart(chat, easel, finish, submit):
    await chat.send("edit", prompt="a smile")
    result = await finish()
    await restart(chat)
    shown = await chat.click(result, "Edit further")
    await restart(chat)
    assert "a beard" in (await submit(shown, prompt="a beard")).text
    assert easel.claim().job.request.start


async def test_clearing_the_menu_does_nothing(chat, finish):
    await chat.send("edit", prompt="a smile")
    result = await finish()
    cleared = await chat.act(chat.members["home", "ann"].select(result.handle, []))
    assert cleared.acknowledged
    assert await chat.channel() == [result]


async def test_no_view_or_modal_is_kept_in_memory(chat, finish):
    await chat.send("edit", prompt="a smile")
    await chat.click(await finish(), "Edit further")
    store = chat.adapter.client._connection._view_store
    assert store._views == store._modals == store._synced_message_views == {}


async def test_a_crash_before_the_conversation_is_still_answered(chat, monkeypatch):
    monkeypatch.setattr(Conversation, "form_for", lambda *_: 1 / 0)
    answer = await chat.forge_press("again:1")
    assert "went wrong" in answer.text
    assert answer.handle.ephemeral


async def test_a_posted_picture_becomes_the_photo_and_its_poster_may_delete(
    chat, storage, easel, finish, post, choose, submit, photo
):
    shown = await choose("Stylize this picture", await post(photo))
    assert next(iter(fields(shown))) == "style"
    await submit(shown, style=["starry night"], strength="1.5")
    lease = easel.claim()
    request = lease.job.request
    assert (storage.files.get(request.photo), request.style, request.strength) == (photo.data, "starry night", 1.5)
    result = await finish(lease)
    assert "can delete" in (await chat.press(result, "Delete", by="cat")).text
    assert "Deleted" in (await chat.press(result, "Delete", by="bob")).text


async def test_a_posted_picture_becomes_the_style(storage, easel, post, choose, submit, photo, painting):
    shown = await choose("Use as style", await post(painting))
    assert fields(shown)["photo"]["required"]
    assert "style" not in fields(shown)
    await submit(shown, photo=(photo.name, photo.data), private=True)
    request = easel.claim().job.request
    assert [storage.files.get(key) for key in (request.photo, request.painting)] == [photo.data, painting.data]
    assert request.private


async def test_every_command_with_a_photo_has_an_action_that_asks_which_picture(post, choose, photo, painting):
    message = await post(photo, painting)
    takers = [each for each in COMMANDS if any(option.name == "photo" for option in each.chat_options())]
    assert takers
    for command in takers:
        shown = await choose(f"{command.name.capitalize()} this picture", message)
        assert {"which-picture", command.free_text, "private"} <= fields(shown).keys()


async def test_the_chosen_one_of_several_pictures_is_used(storage, easel, post, choose, submit, photo, painting):
    await submit(await choose("Stylize this picture", await post(photo, painting)), **{"which-picture": ["1"]})
    assert storage.files.get(easel.claim().job.request.photo) == painting.data


async def test_more_styles_than_a_menu_holds_are_typed(post, choose, photo, monkeypatch):
    async def names(self, origin):
        return [f"style {number}" for number in range(26)]

    monkeypatch.setattr(Conversation, "style_names", names)
    assert fields(await choose("Stylize this picture", await post(photo)))["style"]["type"] == 4


async def test_a_result_can_be_the_photo_even_across_a_restart(chat, storage, easel, finish, choose, submit, photo):
    await chat.send("edit", prompt=f"<@{chat.users['cat'].id}>", photo=photo, by="bob")
    result = await finish()
    # As on Discord itself, which lists no file that a component shows.
    chat.env.backend.get_message(result.handle.channel_id, result.handle.id).attachments.clear()
    shown = await choose("Stylize this picture", result.handle)
    await restart(chat)
    await submit(shown)
    lease = easel.claim()
    assert storage.files.get(lease.job.request.photo) == result.files[0].data
    made = await finish(lease)
    assert "can delete" in (await chat.press(made, "Delete", by="cat")).text
    assert "Deleted" in (await chat.press(made, "Delete", by="bob")).text


async def test_forgetting_a_photos_poster_reaches_what_was_made_from_its_result(
    chat, finish, post, choose, submit, photo
):
    await submit(await choose("Stylize this picture", await post(photo)))
    await submit(await choose("Stylize this picture", (await finish()).handle))
    await finish()
    await chat.press(await chat.send("forget", by="bob"), "Erase everything", by="bob")
    await chat.eventually(lambda seen: seen == [])


async def test_a_form_about_a_members_picture_says_what_to_do_after_a_restart(chat, post, choose, submit, photo):
    shown = await choose("Stylize this picture", await post(photo))
    await restart(chat)
    answer = await submit(shown)
    assert "choose “Stylize this picture” on the message again" in answer.text
    assert answer.handle.ephemeral


async def test_a_message_without_a_picture_opens_no_modal(chat, post, choose):
    refused = await choose("Use as style", await post())
    assert refused.ephemeral
    assert "no picture" in chat.answer_to(refused).text


async def test_a_forwarded_picture_is_not_the_forwarders_own(chat):
    holder = {"attachments": [{"filename": "me.png", "size": 1}]}
    message = {"author": {"id": "7"}, **holder, "message_snapshots": [{"message": holder}]}
    assert [picture.poster for picture in posted_in(chat.adapter.client, message)] == ["7", UNKNOWN_POSTER]
