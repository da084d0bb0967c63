import asyncio
from unittest import mock

from atelier_bot.conversation.answering import InHand


async def test_a_request_that_comes_while_the_bot_is_stopping_gets_its_moment_too():
    in_hand, exchange, ended = InHand(), mock.AsyncMock(), []

    async def late():
        await asyncio.sleep(0.02)
        ended.append("late")

    async def early():
        in_hand.start(exchange, late())

    in_hand.start(exchange, early())
    await in_hand.finish()
    assert ended == ["late"]
    exchange.whisper.assert_not_called()
