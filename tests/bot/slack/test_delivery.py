"""What Atelier posts, and how it comes down again."""

import asyncio

import pytest

from atelier_bot.delivery.errand import Errand, current_errand
from atelier_bot.delivery.lease import Lease
from atelier_bot.messages import Bold, Link, Member, Message, Usage
from atelier_bot.platform import Place, UnreachableError
from atelier_bot.records import Records
from atelier_core.errors import LeaseLostError
from atelier_core.queue import endings, leases, outbox
from tests.support import block_kit
from tests.support.chat import Picture
from tests.support.easel import picture_bytes
from tests.support.jobs import submit
from tests.support.slack_chat import channel_id
from tests.support.slack_server import RefusedError

HOSTILE = "<!channel> <@UBOB> @everyone *bold* `code` <https://a.example|link> &amp; :smile:"


def is_result(seen):
    return "Again" in seen.buttons


async def finished(chat, easel, **values):
    await chat.send("edit", prompt="sad", **values)
    easel.finish_all()
    return await chat.until(is_result, direct="ann" if values.get("private") else None)


def standing(chat):
    return [post for post in chat.server.posts if not post.deleted and not post.only_for]


async def test_words_stay_words_and_only_the_notified_member_is_pinged(chat):
    line = (
        HOSTILE,
        Bold(HOSTILE),
        Usage("edit", HOSTILE),
        Link(HOSTILE, "C1/1.2/"),
        "",
        Member("UANN"),
        Member("UCAT"),
    )
    await chat.adapter.post(Place(channel_id("art")), Message((line,), HOSTILE, notify="UCAT"), nonce="")
    (seen,) = await chat.channel()
    assert seen.text.count(HOSTILE) == 5
    assert "@ann@cat" in seen.text
    assert seen.pinged == {"cat"}
    assert "mrkdwn" not in {part.get("type") for part in block_kit.parts(seen.handle.content)}


async def test_the_longest_prompt_fits_every_message(chat, easel):
    await chat.send("edit", prompt="&" * 1000)
    easel.finish_all()
    assert "&" * 1000 in (await chat.press(await chat.until(is_result), "Details")).text


async def test_the_result_pings_once_and_the_status_is_shortened(chat, easel):
    result = await finished(chat, easel)
    status = await chat.until(lambda seen: "Done" in seen.text)
    assert (status.buttons, status.pinged, result.pinged) == ((), set(), {"ann"})
    assert result.files[0].name == "atelier-1.png"
    assert all("sad" in file.description for file in result.files)


async def test_a_job_gets_at_most_three_previews_and_edits_carry_no_picture(chat, easel):
    await chat.send("edit", prompt="sad")
    lease = easel.claim()
    for percent in (10, 20, 40, 70, 90):
        easel.preview(lease, percent / 100)
        await chat.until(lambda seen, percent=percent: f"{percent}%" in seen.text)
    assert len(chat.server.called("files.completeUploadExternal")) == 3
    edits = [call.arguments for call in chat.server.called("chat.update")]
    assert "image" not in {part.get("type") for part in block_kit.parts(edits)}


async def test_delete_leaves_no_message_and_no_file_even_after_a_restart(chat, easel):
    await chat.send("edit", prompt="sad")
    lease = easel.claim()
    easel.preview(lease)
    await chat.until(lambda seen: seen.files)
    easel.finish(lease)
    result = await chat.until(is_result)
    await chat.stop()
    await chat.start()
    await chat.press(result, "Delete")
    await chat.eventually(lambda _: not standing(chat))
    assert chat.server.files == {}


async def test_removing_what_is_already_gone_is_no_error(chat):
    await chat.adapter.remove(f"{channel_id('art')}/1.2//F0")
    assert [call.error for call in chat.server.calls[-2:]] == ["file_not_found", "message_not_found"]


@pytest.mark.parametrize(
    ("step", "error"),
    [("upload", 500), ("files.completeUploadExternal", "internal_error"), ("chat.postMessage", 503)],
)
async def test_a_post_that_fails_at_any_step_arrives_once(chat, easel, monkeypatch, step, error):
    monkeypatch.setattr("atelier_core.queue.outbox.LONGEST_BACKOFF_SECONDS", 0)
    await chat.send("edit", prompt="sad")
    chat.server.errors[step].append(error)
    easel.finish_all()
    await chat.until(is_result)
    assert not chat.server.errors[step]
    assert [bool(post.files) for post in standing(chat)] == [False, True, False]


def lose_answer(server, method):
    """The next call takes effect, and its caller is told that it failed."""

    def act_and_fail(arguments):
        delattr(server, method)
        getattr(server, method)(arguments)
        raise RefusedError(503)

    setattr(server, method, act_and_fail)


@pytest.mark.parametrize(("method", "private"), [("_files_completeuploadexternal", False), ("_chat_postmessage", True)])
async def test_a_post_that_slack_can_be_asked_about_is_made_once_though_its_answer_is_lost(
    chat, easel, storage, monkeypatch, method, private
):
    monkeypatch.setattr("atelier_core.queue.outbox.LONGEST_BACKOFF_SECONDS", 0)
    await chat.send("edit", prompt="sad", private=private)
    lose_answer(chat.server, method)
    (job,) = easel.finish_all()
    await chat.eventually(lambda _: storage.database.read(outbox.result_receipt, job.id))
    _status, picture, words = (post for post in chat.server.posts if not post.only_for)
    assert picture.files
    assert words.ts in storage.database.read(outbox.result_receipt, job.id)


@pytest.mark.parametrize("error", ["channel_is_limited_access", "no_permission", "access_denied"])
async def test_a_private_result_comes_though_slack_will_not_have_the_conversation_read(chat, easel, monkeypatch, error):
    monkeypatch.setattr("atelier_core.queue.outbox.LONGEST_BACKOFF_SECONDS", 0)
    await chat.send("edit", prompt="sad", private=True)
    chat.server.errors["chat.postMessage"].append(503)
    chat.server.errors["conversations.history"].extend([error] * 1000)
    easel.finish_all()
    await chat.until(is_result, direct="ann")
    assert len(chat.server.called("conversations.history")) == 1


async def test_erasing_a_job_reaches_a_picture_whose_words_never_came(chat, easel, storage):
    await chat.send("edit", prompt="sad")
    chat.server.errors["chat.postMessage"].extend([503] * 9)
    (job,) = easel.finish_all()
    await chat.eventually(lambda _: any(call.error for call in chat.server.called("chat.postMessage")))
    await chat.stop()
    storage.database.write(endings.erase, job.id)
    await chat.start()
    await chat.eventually(lambda _: not standing(chat))
    assert chat.server.files == {}


async def test_a_bot_whose_lease_has_run_out_posts_only_if_no_other_has_taken_over(chat, easel, storage):
    submit(storage, "A")
    easel.finish_all()
    records, (parcel,) = Records(storage), storage.database.write(outbox.take, "test", [], -1)

    async def post():
        current_errand.set(Errand(records, parcel.job_id, Lease(parcel, records, -1, 0)))
        await chat.adapter.post(Place(channel_id("art")), Message.of("Hello"), nonce="once")

    await asyncio.create_task(post())
    storage.database.write(outbox.take, "test", [], 60)
    with pytest.raises(LeaseLostError):
        await asyncio.create_task(post())
    assert len(chat.server.posts) == 1


async def test_no_preview_is_shown_twice_for_a_restart_or_for_more_progress(chat, easel, storage):
    await chat.send("edit", prompt="sad")
    lease = easel.claim()
    easel.preview(lease, 0.4)
    await chat.until(lambda seen: seen.files)
    await chat.stop()
    await chat.start()
    for percent in (50, 80, 90):
        storage.database.write(leases.renew, lease, 60, percent / 100)
        await chat.until(lambda seen, percent=percent: f"{percent}%" in seen.text)
    assert len(chat.server.called("files.completeUploadExternal")) == 1


async def test_a_429_is_waited_out(chat, monkeypatch):
    monkeypatch.setattr("random.random", lambda: 0)  # the SDK's jitter
    chat.server.errors["chat.postMessage"].extend(["ratelimited"] * 2)
    assert "Cancel" in (await chat.send("edit", prompt="sad")).buttons


async def test_a_workspace_that_forbids_uploads_is_told_so(chat, easel):
    chat.server.errors["files.getUploadURLExternal"].extend(["file_uploads_disabled"] * 9)
    assert "could not be uploaded" in (await finished(chat, easel)).text


async def test_a_result_whose_thread_is_gone_goes_to_the_channel(chat, easel):
    chat.server.errors["files.completeUploadExternal"].append("thread_not_found")
    result = await finished(chat, easel)
    assert result.files
    assert result.handle.thread is None


async def test_a_deleted_status_is_posted_again(chat, easel):
    (await chat.send("edit", prompt="sad")).handle.deleted = True
    easel.preview(easel.claim())
    assert "Cancel" in (await chat.until(lambda seen: "50%" in seen.text)).buttons


async def test_a_job_whose_status_may_or_may_not_have_been_posted_goes_ahead(chat, easel):
    chat.server.errors["chat.postMessage"].append(503)
    assert "its result will come" in (await chat.send("edit", prompt="sad")).text
    easel.finish_all()
    assert (await chat.until(is_result)).files


async def test_a_mention_is_queued_before_slack_is_told_not_to_send_it_again(chat, easel, monkeypatch):
    monkeypatch.setattr("atelier_bot.slack.listeners.HOLDING_SECONDS", 2.9)
    await chat.server.push("events_api", chat.message_event("<@UBOT> edit sad"))
    assert easel.claim()


async def test_a_result_arrives_once_atelier_is_invited_back(chat, easel, monkeypatch):
    monkeypatch.setattr("atelier_core.queue.outbox.FIRST_KNOCK_SECONDS", 0)
    await chat.send("edit", prompt="sad")
    chat.server.channels.remove(channel_id("art"))
    easel.finish_all()
    await chat.eventually(lambda _: any(call.error for call in chat.server.called("files.completeUploadExternal")))
    chat.server.channels.add(channel_id("art"))
    assert (await chat.until(is_result)).files


async def test_a_closed_channel_is_unreachable(chat):
    with pytest.raises(UnreachableError):
        await chat.adapter.post(Place("CGONE"), Message.of("Hello"), nonce="")


async def test_a_private_result_comes_by_direct_message_and_can_be_shared(chat, easel):
    result = await finished(chat, easel, private=True)
    assert result.files
    assert await chat.channel() == []
    await chat.press(result, "Share")
    assert (await chat.until(is_result)).files == result.files


async def test_history_links_into_the_thread(chat, easel):
    result = (await finished(chat, easel)).handle
    await chat.until(lambda seen: "Done" in seen.text)
    (link,) = (part for part in block_kit.parts((await chat.send("history")).handle.content) if "url" in part)
    assert f"/archives/{result.channel}/p{result.ts.replace('.', '')}?thread_ts={result.thread}" in link["url"]


async def test_a_result_shown_again_goes_by_direct_message_and_is_deleted_with_its_job(chat, easel):
    result = await finished(chat, easel)
    shown = await chat.press(await chat.send("history"), "Show #1")
    assert (shown.handle.channel, shown.files) == ("DANN", result.files)
    await chat.press(result, "Delete")
    await chat.eventually(lambda _: not standing(chat))
    assert chat.server.files == {}


async def test_a_listed_styles_picture_is_deleted_with_the_style(chat, easel):
    await chat.send("style save", title="poppies", painting=Picture(picture_bytes("red")))
    easel.finish_all()
    pages = [await chat.send("style list", page=page, by="bob") for page in (1, 2)]
    assert any("poppies" in file.description for page in pages for file in page.files)
    await chat.send("style delete", style="poppies")
    await chat.eventually(lambda _: all("poppies" not in str(file["info"]) for file in chat.server.files.values()))


async def test_a_list_whose_pictures_cannot_be_sent_still_has_its_words(chat):
    chat.server.errors["files.completeUploadExternal"].append("messages_tab_disabled")
    listing = await chat.send("style list")
    assert "starry night" in listing.text
    assert listing.handle.only_for == "UANN"


async def test_an_announcement_whose_picture_is_refused_still_has_its_words(chat):
    chat.refuse_uploads(1)
    assert "challenge is starry night" in (await chat.send("style feature", style="starry night", by="mod")).text


@pytest.mark.parametrize("error", ["posting_to_channel_denied", "slack_connect_file_upload_sharing_blocked"])
async def test_a_channel_that_takes_no_files_still_gets_the_words(chat, easel, error):
    chat.server.errors["files.completeUploadExternal"].extend([error] * 20)
    assert "could not be uploaded" in (await finished(chat, easel)).text


@pytest.mark.parametrize("error", ["ekm_access_denied", "no_permission", "restricted_action_thread_only_channel"])
async def test_no_job_is_queued_for_a_channel_that_is_closed(chat, easel, error):
    chat.server.errors["chat.postMessage"].append(error)
    assert "cannot post here" in (await chat.send("edit", prompt="sad")).text
    assert easel.claim() is None


@pytest.mark.parametrize("error", ["file_deleting_disabled", "delete_not_allowed"])
async def test_messages_come_down_even_where_files_may_not_be_deleted(chat, easel, error):
    result = await finished(chat, easel)
    chat.server.errors["files.delete"].extend([error] * 20)
    await chat.press(result, "Delete")
    await chat.eventually(lambda _: not standing(chat))
