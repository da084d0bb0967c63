"""Statuses and results, sent with the bot's token."""

import asyncio
import time

import discord
import pytest
from simcord.components import walk_components

from atelier_bot.discord.adapter import CALLS_PER_SECOND
from atelier_bot.discord.posts import Posts
from atelier_bot.messages import File, Message
from atelier_bot.platform import Place, StatusGoneError, TooLargeError, UnreachableError
from atelier_core.queue.job import Role
from tests.support.chat import Picture

GALLERY = 12
HELLO = Message.of("Hello")


def media_of(seen):
    return [
        item
        for part in walk_components(seen.handle.components)
        for item in part.get("items", [part])
        if "media" in item
    ]


def posts(chat):
    return [call for call in chat.calls if call.method == "POST" and call.path.endswith("/messages")]


async def test_a_job_outlives_its_token_and_the_bot(chat, easel, finish):
    await chat.send("edit", prompt="a smile")
    await chat.expire_tokens()
    await chat.stop()
    await chat.start()
    start, lease = len(chat.calls), easel.claim()
    easel.preview(lease)
    await chat.until(lambda seen: seen.files)
    result = await finish(lease)
    assert await chat.channel() == [result]
    assert all(call.uses_bot_token for call in chat.calls[start:])


async def test_each_preview_replaces_the_last_and_a_cancelled_status_keeps_none(chat, easel):
    status = await chat.send("edit", prompt="a smile")
    lease = easel.claim()
    easel.preview(lease, 0.25)
    first = await chat.until(lambda seen: seen.files)
    easel.preview(lease, 0.75)
    second = await chat.until(lambda seen: "75%" in seen.text)
    assert second.handle.id == status.handle.id
    assert second.files[0].data != first.files[0].data
    assert len(second.handle.attachments) == 1
    await chat.press(second, "Cancel")
    assert not (await chat.until(lambda seen: "Cancelled" in seen.text)).handle.attachments


async def test_the_picture_comes_first_with_a_gallery_to_itself(chat, finish):
    await chat.send("edit", prompt="a smile")
    result = await finish()
    assert [(part["type"], len(part["items"])) for part in result.handle.components[:2]] == [(GALLERY, 1)] * 2
    assert [file.name for file in result.files] == [
        "atelier-1.png",
        "atelier-1-before-and-after.jpg",
        "atelier-1-progress.gif",
    ]
    assert all("a smile" in file.description for file in result.files)
    assert not any(item.get("spoiler") for item in media_of(result))


async def test_a_spoilered_photo_stays_hidden_in_the_preview_and_result(chat, easel, finish, photo):
    await chat.send("stylize", photo=Picture(photo.data, "SPOILER_photo.png"))
    lease = easel.claim()
    easel.preview(lease)
    shown = [*media_of(await chat.until(lambda seen: seen.files)), *media_of(await finish(lease))]
    assert [item["spoiler"] for item in shown] == [True] * 3


async def test_only_the_result_pings_and_only_its_requester(chat, easel, finish):
    await chat.send("edit", prompt=f"@everyone <@{chat.users['bob'].id}>")
    lease = easel.claim()
    easel.preview(lease)
    await chat.until(lambda seen: seen.files)
    assert (await finish(lease)).pinged == {"ann"}
    edits = [call.json["allowed_mentions"] for call in chat.calls if call.method == "PATCH"]
    assert len(edits) >= 2
    assert all(allowed == {"parse": [], "users": []} for allowed in edits)
    assert posts(chat)[0].json["allowed_mentions"] == {"parse": [], "users": [chat.users["ann"].id]}


async def test_a_second_try_has_the_same_nonce_and_whole_files(chat, finish):
    await chat.send("edit", prompt="a smile")
    chat.env.inject_error("POST", "/channels/*/messages", status=503)
    result = await finish()
    first, second = (call.json for call in posts(chat))
    assert first["nonce"] == second["nonce"]
    assert len(first["nonce"]) <= 25
    assert first["enforce_nonce"]
    assert result.files[0].data.startswith(b"\x89PNG")


async def test_files_are_budgeted_without_the_callers_allowance(chat, easel):
    await chat.send("edit", prompt="a smile")  # simcord offers 25 MiB
    assert easel.claim().job.source.upload_limit == 10 * 2**20


async def test_more_than_a_message_holds_is_not_uploaded(chat, storage):
    key = storage.files.put(bytes(9 * 2**20))
    files = tuple(File(f"{number}.png", key, Role.PICTURE, "A picture", 1, 1) for number in range(3))
    with pytest.raises(TooLargeError):
        await chat.adapter.post(Place(str(chat.place().id)), Message(HELLO.lines, files=files), nonce="n")
    assert not posts(chat)


async def test_errors_say_whether_to_try_again(chat):
    place = Place(str(chat.place().id))
    status = await chat.adapter.post(place, HELLO, nonce="n")
    for method, http_status, code, expected in [
        ("POST", 413, 0, TooLargeError),
        ("POST", 400, 40005, TooLargeError),
        ("POST", 400, 50045, TooLargeError),
        ("POST", 400, 20009, TooLargeError),
        ("POST", 400, 50007, UnreachableError),
        ("POST", 400, 50278, UnreachableError),
        ("POST", 403, 50001, UnreachableError),
        ("POST", 403, 50013, UnreachableError),
        ("POST", 404, 10003, UnreachableError),
        ("POST", 404, 10008, UnreachableError),  # this nonce's message was posted, and someone has deleted it
        ("POST", 400, 40058, UnreachableError),
        ("POST", 400, 160005, UnreachableError),
        ("POST", 503, 0, discord.HTTPException),
        ("PATCH", 404, 10008, StatusGoneError),
        ("PATCH", 404, 10003, UnreachableError),
        ("PATCH", 403, 50001, UnreachableError),
        ("PATCH", 429, 30046, discord.HTTPException),
    ]:
        chat.env.inject_error(method, "/channels/*", status=http_status, code=code)
        call = chat.adapter.post(place, HELLO, nonce="n") if method == "POST" else chat.adapter.update(status, HELLO)
        with pytest.raises(expected):
            await call


async def test_a_deleted_status_is_posted_anew(chat, easel, finish):
    status = await chat.send("edit", prompt="a smile")
    chat.env.backend.delete_message(status.handle.channel_id, status.handle.id)
    lease = easel.claim()
    easel.preview(lease)
    assert (await chat.until(lambda seen: seen.files)).buttons == ("Cancel",)
    assert [await finish(lease)] == await chat.channel()


async def test_a_failed_progress_edit_costs_the_job_nothing(chat, easel, finish):
    await chat.send("edit", prompt="a smile")
    chat.env.inject_error("PATCH", "/channels/*", status=429, code=30046, times=None)
    lease = easel.claim()
    easel.preview(lease)
    await chat.eventually(lambda _: any(call.method == "PATCH" and call.uses_bot_token for call in chat.calls))
    assert (await finish(lease)).files


@pytest.mark.parametrize("parent", ["art", "forum"])
async def test_a_thread_or_forum_post_gets_its_own_result_even_once_archived(chat, easel, finish, parent):
    chat.places["home", "forum"] = chat.servers["home"].create_forum_channel("forum")
    thread = chat.add_thread("sketches", parent)
    status = await chat.send("edit", prompt="a smile", at="sketches")
    chat.env.inject_error("PATCH", f"/channels/*/messages/{status.handle.id}", status=400, code=50083, times=None)
    lease = easel.claim()
    assert lease.job.source.channel == str(chat.place(parent).id)
    easel.preview(lease)
    await chat.until(lambda seen: seen.files, at="sketches")
    assert (await finish(lease, at=parent)).handle.channel_id == thread.id


async def test_closed_direct_messages_are_reported_and_queue_nothing(chat, easel):
    chat.env.inject_error("POST", "/channels/*/messages", status=403, code=50007)
    assert "cannot send you a direct message" in (await chat.send("edit", prompt="a smile", private=True)).text
    assert easel.claim() is None


async def test_history_links_to_the_result(chat, finish):
    await chat.send("edit", prompt="a smile")
    result = await finish()
    address = f"https://discord.com/channels/{chat.servers['home'].id}/{chat.place().id}/{result.handle.id}"
    assert f"[#1]({address})" in (await chat.send("history")).handle.components[0]["content"]


async def test_calls_are_spaced_below_the_global_limit(chat):
    spaced, started = Posts(chat.adapter.client, CALLS_PER_SECOND), time.perf_counter()
    await asyncio.gather(*(spaced.remove(f"1/{chat.place().id}/{number}") for number in range(1, 12)))
    assert chat.calls[-1].at - started > 10 / 50


async def test_a_menu_that_can_be_cleared_is_not_marked_required(chat, finish):
    await chat.send("edit", prompt="a smile")
    await finish()
    (menu,) = [part for part in walk_components(posts(chat)[0].json["components"]) if "options" in part]
    assert (menu["min_values"], menu["required"]) == (0, False)
