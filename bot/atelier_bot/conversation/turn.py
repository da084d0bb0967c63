from collections.abc import Iterable
from dataclasses import dataclass

from atelier_bot.messages import Message, Span
from atelier_bot.platform import Exchange, Origin
from atelier_bot.records import Records
from atelier_core.community.rules import Rules
from atelier_core.errors import RefusalError
from atelier_core.queue import outbox
from atelier_core.queue.job import Job


@dataclass(frozen=True)
class Turn:
    """One admitted request, with all that its handler needs."""

    origin: Origin
    exchange: Exchange
    records: Records
    community: str
    """With its platform in front, as the database holds it."""
    rules: Rules

    async def whisper(self, *spans: Span) -> None:
        await self.exchange.whisper(Message.of(*spans))

    async def whisper_about(self, jobs: Iterable[Job], message: Message) -> None:
        """If the platform keeps the whisper, it comes down when any of the jobs is erased."""
        if receipt := await self.exchange.whisper(message):
            await self.tie(receipt, jobs)

    async def tie(self, receipt: str, jobs: Iterable[Job]) -> None:
        """Have a post come down when any of the jobs is erased."""
        for job in jobs:
            await self.records.insist(outbox.record_post, job.id, outbox.Step.PREVIEW, receipt)

    async def require_moderator(self, refusal: str) -> None:
        if not await self.exchange.is_moderator():
            raise RefusalError(refusal)

    def require_welcome(self) -> None:
        """For anything that puts something in front of other members."""
        self.rules.check_member(self.origin.member)
        if not self.rules.allows_channel(self.origin.channel):
            raise WrongChannelError(sorted(self.rules.channels))


class WrongChannelError(RefusalError):
    def __init__(self, channels: list[str]) -> None:
        super().__init__("Atelier works only in")
        self.channels = channels
