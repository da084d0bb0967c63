"""Whatever becomes of a request, its member is told. No platform sends one again once it is acknowledged."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress

from atelier_bot.conversation.turn import WrongChannelError
from atelier_bot.messages import Channel, Message, Moment
from atelier_bot.platform import Exchange, UnreachableError
from atelier_bot.wording.phrases import joined
from atelier_core.errors import DuplicateError, RefusalError, TryLaterError

log = logging.getLogger(__name__)

PAUSE_SECONDS = (0, 0.2, 0.5, 1, 2, 4, 8)
"""Before each try at a refusal. The fault that failed the request will often fail the first."""
PARTING_SECONDS = 3
APOLOGY_SECONDS = 1
RESTARTING = "Atelier is restarting. If nothing comes of your request in a few minutes, send it again."


@asynccontextmanager
async def answering(exchange: Exchange) -> AsyncIterator[None]:
    try:
        yield
    except DuplicateError:
        return  # it was answered the first time
    except TryLaterError as refusal:
        answer = Message.of(f"{refusal} ", Moment(refusal.retry_at), ".")
    except WrongChannelError as refusal:
        answer = Message.of(f"{refusal} ", *joined([Channel(channel) for channel in refusal.channels[:20]]), ".")
    except RefusalError as refusal:
        answer = Message.of(str(refusal))
    except Exception:
        log.exception("A request failed")
        answer = Message.of("Something went wrong on Atelier's side; please try again.")
    else:
        return
    for pause_seconds in PAUSE_SECONDS:
        await asyncio.sleep(pause_seconds)
        try:
            await exchange.whisper(answer)
        except Exception as error:
            log.warning("A refusal could not be sent: %s: %s", type(error).__name__, error)
            if not isinstance(error, UnreachableError):
                continue
        return


class InHand:
    """The requests that an adapter is dealing with."""

    def __init__(self) -> None:
        self.tasks: dict[asyncio.Task[None], Exchange] = {}

    def start(self, exchange: Exchange, work: Awaitable[None]) -> asyncio.Task[None]:
        async def answer() -> None:
            async with answering(exchange):
                await work

        task = asyncio.create_task(answer())
        self.tasks[task] = exchange
        task.add_done_callback(self.tasks.pop)
        return task

    async def finish(self) -> None:
        """They get a moment to end. The members of those that do not are told."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PARTING_SECONDS):
                while self.tasks:  # Discord's go on coming meanwhile
                    await asyncio.wait(self.tasks)
        cut_off = dict(self.tasks)
        for task in cut_off:
            task.cancel()
        await asyncio.gather(*cut_off, *map(_apologise, cut_off.values()), return_exceptions=True)


async def _apologise(exchange: Exchange) -> None:
    async with asyncio.timeout(APOLOGY_SECONDS):
        await exchange.whisper(Message.of(RESTARTING))
