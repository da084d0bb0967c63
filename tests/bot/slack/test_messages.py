"""Requests that come as mentions and direct messages."""

import asyncio

import pytest

from atelier_core.errors import RefusalError
from atelier_core.pictures import MAX_PICTURE_BYTES
from tests.support.chat import Picture
from tests.support.easel import picture_bytes
from tests.support.slack_chat import SlackChat, channel_id

PHOTO, PAINTING = Picture(picture_bytes("teal"), "me.png"), Picture(picture_bytes("red"), "poppies.png")


async def test_two_pictures_are_the_photo_and_then_the_style(chat, easel, storage):
    status = await chat.mention("Stylise strength=0.8 <@UBOT>", PHOTO, PAINTING)
    assert "Taking the style from poppies.png" in status.text
    request = easel.claim().job.request
    assert (request.photo, request.painting) == (storage.files.put(PHOTO.data), storage.files.put(PAINTING.data))
    assert request.strength == 0.8


@pytest.mark.parametrize(
    ("text", "files", "answer"),
    [
        ("<@UBOT> stylize", (), "attach it to the message itself, or send /stylize"),
        ("<@UBOT> stylize", (PHOTO,) * 9, "you attached 9"),
        ("<@UBOT> stylze", (PHOTO,), "The nearest is /stylize starry night"),
        ("<@UBOT> edit sad strenght=2", (), "did you mean strength?"),
        ("<@UBOT>", (), "/atelier queue"),
    ],
)
async def test_advice_is_for_the_caller_alone(chat, text, files, answer):
    seen = await chat.mention(text, *files)
    assert answer in seen.text
    assert (seen.handle.only_for, seen.handle.thread) == ("UANN", None)  # Slack hides one in a thread with no replies
    assert await chat.channel() == []


@pytest.mark.parametrize("thread", [None, "1600000000.000001"])
async def test_all_of_a_job_goes_to_the_thread(chat, easel, thread):
    payload = chat.message_event("<@UBOT> edit sad", **({"thread_ts": thread} if thread else {}))
    await chat.deliver(payload)
    lease = easel.claim()
    easel.preview(lease)
    await chat.until(lambda seen: seen.files)
    easel.finish(lease)
    await chat.until(lambda seen: "Again" in seen.buttons)
    assert [post.thread for post in chat.server.posts] == [thread or payload["event"]["ts"]] * 4


async def test_a_direct_message_needs_no_mention_and_no_thread(chat, easel):
    await chat.mention("", PHOTO, at=None)
    (job,) = easel.finish_all()
    result = await chat.until(lambda seen: "Again" in seen.buttons, direct="ann")
    assert result.files
    assert (job.request.name, job.source.community, result.handle.thread) == ("stylize", "slack:THOME", None)


@pytest.mark.parametrize("fields", [{"bot_id": "BOTHER"}, {"user": "UBOT"}, {"subtype": "message_changed"}])
async def test_bots_and_notices_are_acknowledged_and_ignored(chat, fields):
    assert await chat.deliver(chat.message_event("help", at=None, **fields)) is None


async def test_retries_and_edits_make_one_job_even_across_a_restart(chat, easel):
    payload = chat.message_event("<@UBOT> edit sad")
    edited = {**payload, "event": {**payload["event"], "text": "<@UBOT> edit very sad"}}
    assert await chat.deliver(payload)
    assert await chat.deliver(edited) is None
    await chat.stop()
    await chat.start()
    assert await chat.deliver(payload, retry_attempt=1) is None
    assert len(easel.finish_all()) == 1


async def test_a_retry_is_not_answered_twice_but_a_corrected_message_is_heard(chat):
    payload = chat.message_event("<@UBOT> edti sad")
    assert "nearest" in (await chat.deliver(payload)).text
    assert await chat.deliver(payload, retry_attempt=1) is None
    payload["event"]["text"] = "<@UBOT> edit sad"
    assert "Cancel" in (await chat.deliver(payload)).buttons


async def test_a_crash_after_the_acknowledgement_is_told_to_the_member(chat):
    chat.server.errors["files.info"].append("internal_error")
    assert "Something went wrong" in (await chat.mention("<@UBOT> stylize", {"id": "F0"})).text


async def test_a_refusal_is_sent_again_when_slack_fails(chat):
    chat.server.errors["chat.postEphemeral"].append(503)
    assert "did you mean strength?" in (await chat.mention("<@UBOT> edit sad strenght=2")).text


async def test_a_mention_in_a_channel_that_has_shut_atelier_out_is_answered_directly(chat, easel):
    chat.server.channels.remove(channel_id("art"))
    answer = await chat.mention("<@UBOT> edit sad")
    assert (answer.handle.channel, "cannot post here" in answer.text) == ("DANN", True)
    assert easel.claim() is None


async def test_so_is_a_command_there_whose_response_url_fails(chat):
    chat.server.channels.remove(channel_id("art"))
    hook = chat.server.new_hook(channel_id("art"), "UANN", uses=0)
    await chat.server.push("slash_commands", {**chat.slash_payload("/edit sad"), "response_url": hook})
    await chat.until(lambda seen: "cannot post here" in seen.text, direct="ann")


async def test_a_member_is_told_when_a_restart_cuts_their_request_off(chat, monkeypatch):
    monkeypatch.setattr("atelier_bot.conversation.answering.PARTING_SECONDS", 0)
    monkeypatch.setattr("atelier_bot.conversation.submitting.complete", lambda *_: asyncio.Event().wait())
    await chat.server.push("slash_commands", chat.slash_payload("/edit sad"))
    await chat.stop()
    assert [(post.only_for, "restarting" in post.content["text"]) for post in chat.server.posts] == [("UANN", True)]


async def test_a_stub_is_looked_up(chat):
    stub = {"id": chat.server.new_file("far.png", PAINTING.data)["id"], "file_access": "check_file_info"}
    assert "from far.png" in (await chat.mention("<@UBOT> stylize", PHOTO, stub)).text
    del chat.server.files[stub["id"]]["info"]["url_private"]
    assert "cannot open that file" in (await chat.mention("<@UBOT> stylize", stub)).text


async def test_the_token_goes_only_to_slacks_file_host(chat):
    file = chat.server.new_file("drive.png", PHOTO.data)
    file["url_private"] = file["url_private"].replace("127.0.0.1", "localhost")  # the same server by another name
    assert "outside Slack" in (await chat.mention("<@UBOT> stylize", file)).text
    assert chat.server.downloads == []


async def test_a_redirect_or_a_login_page_names_the_missing_scope(chat):
    page = {**chat.server.new_file("me.png", PHOTO.data), "url_private": f"{chat.server.url}/files/login"}
    assert "files:read" in (await chat.mention("<@UBOT> stylize", page)).text
    chat.server.scopes.remove("files:read")
    assert "files:read" in (await chat.mention("<@UBOT> stylize", PHOTO)).text


async def test_a_redirect_to_a_signed_address_is_followed_without_the_token(chat):
    file = chat.server.new_file("me.png", PHOTO.data)
    chat.server.files[file["id"]]["is_moved"] = True
    assert "Cancel" in (await chat.mention("<@UBOT> stylize", file)).buttons


async def test_a_download_stops_at_the_limit_whatever_size_was_claimed(chat):
    file = {**chat.server.new_file("big.png", PHOTO.data.ljust(MAX_PICTURE_BYTES + 1, b"\0")), "size": 10}
    upload = await chat.adapter.listeners._link.transfers.receive(file)
    with pytest.raises(RefusalError, match="64"):
        await upload.read()


async def test_an_outsider_in_a_shared_channel_is_a_guest_of_this_workspace(chat, easel):
    chat.add_member("eve", team_id="TELSEWHERE", enterprise_user={}, is_admin=True)
    await chat.deliver({**chat.message_event("<@UBOT> edit sad", by="eve"), "team_id": "TELSEWHERE"})
    source = easel.claim().job.source
    assert (source.community, source.channel) == ("slack:THOME", channel_id("art"))
    assert "Only moderators" in (await chat.send("moderate pause", by="eve")).text


async def test_moderators_are_admins_owners_and_listed_members(storage, settings):
    async with SlackChat(storage, settings.model_copy(update={"slack_moderators": ("UCAT",)})) as chat:
        chat.add_member("owner", is_owner=True)
        answers = {by: (await chat.send("moderate show", by=by)).text for by in ("ann", "cat", "mod", "owner")}
    assert [by for by, answer in answers.items() if "Only moderators" in answer] == ["ann"]


async def test_reports_are_sent_only_where_they_will_arrive(chat):
    assert "Only moderators" in (await chat.send("moderate reports", channel="mods")).text
    assert not chat.server.called("chat.postMessage")
    chat.server.channels.remove(channel_id("mods"))
    assert "/invite @atelier" in (await chat.send("moderate reports", channel="mods", by="mod")).text
    assert "/invite @atelier" in (await chat.slash("/atelier moderate reports", at="mods", by="mod")).text
    assert "Reports go to: no channel yet" in (await chat.send("moderate show", by="mod")).text
    assert "Reports go to: #other" in (await chat.send("moderate reports", channel="other", by="mod")).text
    assert await chat.channel("other") == []


async def test_a_file_that_is_shared_again_is_still_its_uploaders(chat, easel):
    shared = {**chat.server.new_file("bob.png", PHOTO.data), "user": "UBOB"}
    await chat.mention("<@UBOT> stylize", shared, by="ann")
    easel.finish_all()
    result = await chat.until(lambda seen: "Delete" in seen.buttons)
    assert "Deleted" in (await chat.press(result, "Delete", by="bob")).text
