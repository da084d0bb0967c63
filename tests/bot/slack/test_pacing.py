import asyncio

import pytest

from atelier_bot.messages import Message
from atelier_bot.platform import Place
from atelier_bot.slack.adapter import PACE
from atelier_bot.slack.pacing import ChannelGate, Gate, Urgency
from atelier_bot.slack.web import METHODS
from tests.support import slack_server
from tests.support.slack_chat import SlackChat, channel_id


async def test_the_most_pressing_call_goes_first_and_a_cancelled_one_loses_no_turn():
    gate, order = Gate(1, 0), []

    async def call(urgency):
        async with gate.turn(urgency):
            order.append(urgency)

    async with gate.turn(Urgency.ANSWER):
        calls = [asyncio.create_task(call(urgency)) for urgency in (*reversed(Urgency), Urgency.RESULT)]
        await asyncio.sleep(0)
        calls.pop().cancel()
    await asyncio.wait_for(asyncio.gather(*calls), 5)
    assert order == list(Urgency)


@pytest.mark.parametrize(
    ("urgencies", "at_once"),
    [("ANSWER RESULT RESULT", 2), ("ANSWER ANSWER", 1), ("RESULT RESULT ANSWER", 2)],
)
async def test_only_a_result_follows_a_status_at_once_and_no_third_post_does(urgencies, at_once):
    gate = ChannelGate(3600)

    async def post(urgency):
        async with gate.turn(Urgency[urgency]):
            pass

    posts = [asyncio.create_task(post(urgency)) for urgency in urgencies.split()]
    await asyncio.sleep(0)
    assert [post.cancel() for post in posts] == [False] * at_once + [True]


def test_limits_and_scopes_agree_with_slacks():
    assert {name: (method.scope, method.per_minute) for name, method in METHODS.items()}.items() <= (
        slack_server.METHODS.items()
    )
    assert METHODS["chat.update"].per_minute > 60 / PACE.community


async def test_a_rush_is_acknowledged_first_exceeds_no_limit_and_lets_a_result_pass(storage, settings, easel):
    patient = settings.model_copy(update={"longest_wait_minutes": 600})
    async with SlackChat(storage, patient, minute_seconds=1) as chat:
        gate = chat.adapter._web.channels[channel_id("art")]
        async with gate.turn(Urgency.RESULT), gate.turn(Urgency.RESULT):  # no post can go meanwhile
            assert len(await chat.rush(100)) == 100
            await chat.eventually(lambda _: gate.backlog == 100, timeout=60)
            result = asyncio.create_task(chat.adapter.post(Place(channel_id("art")), Message.of("Result"), nonce=""))
            await asyncio.sleep(0.05)
        await asyncio.gather(result, chat.settle())
        first, *statuses = await chat.channel()
    assert first.text == "Result"
    assert [seen.buttons for seen in statuses] == [("Cancel",)] * 100
    assert any("busy" in post.content["text"] for post in chat.server.posts if post.only_for)
    assert [call for call in chat.server.calls if call.error] == []


async def test_a_flood_of_one_method_stays_within_its_limit(storage, settings):
    async with SlackChat(storage, settings, minute_seconds=0.3) as chat:
        status = await chat.adapter.post(Place(channel_id("art")), Message.of("Waiting"), nonce="")
        await asyncio.gather(*(chat.adapter.retire(status, Message.of("Done")) for _ in range(70)))
    assert [call.error for call in chat.server.called("chat.update")] == [None] * 70


async def test_a_member_and_their_direct_channel_share_one_limit(storage, settings):
    async with SlackChat(storage, settings, minute_seconds=6) as chat:
        status = await chat.adapter.post(Place("", direct_to="UANN"), Message.of("Waiting"), nonce="")
        for _ in range(2):
            await chat.adapter.post(Place("", direct_to="UANN", status=status), Message.of("Done"), nonce="")
    assert [call.error for call in chat.server.called("chat.postMessage")] == [None] * 3
