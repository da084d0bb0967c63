"""From a checked request to an accepted job."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from atelier_bot.conversation.drafts import Draft, complete
from atelier_bot.conversation.turn import Turn
from atelier_bot.delivery.places import nonce, place_of
from atelier_bot.messages import Message
from atelier_bot.platform import Platform, UnreachableError, Upload
from atelier_bot.wording import jobs as wording
from atelier_bot.wording.phrases import shorten
from atelier_core.commands.base import Request
from atelier_core.commands.stylize import StyleSave, Stylize
from atelier_core.community.rules import Rules, rules_of
from atelier_core.community.styles import save_style
from atelier_core.errors import RefusalError
from atelier_core.pictures import inspect_picture
from atelier_core.queue import endings, submission
from atelier_core.queue.job import Job, Source, find_job
from atelier_core.queue.outbox import Step
from atelier_core.queue.turns import Spot
from atelier_core.storage.files import GRACE_SECONDS

log = logging.getLogger(__name__)

LARGE_UPLOAD_BYTES = 8 * 2**20
DOWNLOAD_SECONDS = GRACE_SECONDS * 0.75
"""For all of a request's pictures: the first must not be collected before the job names it."""


class Submitter:
    def __init__(self, platform: Platform, longest_wait_seconds: float) -> None:
        self._platform = platform
        self._longest_wait_seconds = longest_wait_seconds
        # A download is held in memory, so these bound the bot's size in a rush.
        self._small_downloads = asyncio.Semaphore(4)
        self._large_downloads = asyncio.Semaphore(1)
        for about_a_face in (True, False):  # the word filter compiles at its first use, which would stall every member
            Rules().objection_to("", about_a_face=about_a_face)

    async def submit(self, turn: Turn, request: Request, uploads: Mapping[str, Upload]) -> None:
        draft = await complete(turn, self._check(turn, request))
        source = self._source(turn, any(upload.spoiler for upload in uploads.values()), draft)
        if uploads:
            await turn.records.read(submission.check_room, self._event(turn), source, turn.rules)
            draft = await self._with_pictures(turn, draft, uploads)
        await self._enqueue(turn, source, draft)

    async def remix(self, turn: Turn, request: Request, parent: Job) -> None:
        draft = Draft(self._check(turn, request), (parent,))
        await self._enqueue(turn, self._source(turn, False, draft), draft)

    def _check(self, turn: Turn, request: Request) -> Request:
        turn.require_welcome()
        return turn.rules.apply(request.seeded())

    def _event(self, turn: Turn) -> str:
        return f"{self._platform.profile.name}:{turn.origin.event}"

    def _source(self, turn: Turn, spoiler: bool, draft: Draft) -> Source:
        origin, platform = turn.origin, self._platform.profile.name
        spoiler = spoiler or any(parent.source.spoiler for parent in draft.parents)
        where = (origin.channel, origin.thread)
        return Source(platform, turn.community, origin.member, *where, spoiler, origin.upload_limit)

    async def _with_pictures(self, turn: Turn, draft: Draft, uploads: Mapping[str, Upload]) -> Draft:
        forgettings = partial(turn.records.read, endings.times_forgotten, turn.community, turn.origin.member)
        before = await forgettings()
        request = draft.request.changed(**await self._download(turn, uploads))
        if await forgettings() != before:
            raise RefusalError("You asked to be forgotten while that request was on its way, so it was dropped.")
        if isinstance(request, Stylize) and "painting" in uploads:
            name = shorten(" ".join(uploads["painting"].name.split()), 80)
            request = request.changed(painting_name="the second picture" if turn.rules.objection_to(name) else name)
        parents, posters = list(draft.parents), []
        for upload in uploads.values():
            maker = await turn.records.read(find_job, upload.job_id) if upload.job_id else None
            if maker and maker.source.community == turn.community:
                parents.append(maker)
            else:
                posters.append(upload.poster or turn.origin.member)
        return Draft(request, tuple(parents), tuple(posters))

    async def _download(self, turn: Turn, uploads: Mapping[str, Upload]) -> dict[str, str]:
        is_large = any(upload.size > LARGE_UPLOAD_BYTES for upload in uploads.values())
        try:
            async with self._large_downloads if is_large else self._small_downloads, asyncio.timeout(DOWNLOAD_SECONDS):
                return {name: await _store(turn, name, upload) for name, upload in uploads.items()}
        except TimeoutError:
            raise RefusalError("Your pictures took too long to download; try again.") from None

    async def _enqueue(self, turn: Turn, source: Source, draft: Draft) -> None:
        def insert(db: Connection) -> tuple[Job, Spot]:
            job, spot = submission.submit(
                db,
                self._event(turn),
                source,
                draft.request,
                rules=rules_of(db, turn.community) or turn.rules,  # they may have changed during a download
                longest_wait_seconds=self._longest_wait_seconds,
                posters=draft.posters,
                parents=[parent.id for parent in draft.parents],
            )
            if isinstance(job.request, StyleSave):
                save_style(db, job, job.request.title)
            return job, spot

        job, spot = await turn.records.write(insert)
        by_direct_message = job.request.is_private and not turn.origin.is_direct
        status = wording.status(job, spot)
        try:
            receipt = await (self._send_directly(job, status) if by_direct_message else turn.exchange.say(status))
        except RefusalError:
            await turn.records.insist(endings.erase, job.id)
            raise
        except Exception as error:  # the place may have been shown and only the platform's answer lost
            log.warning("Job %d goes ahead without a status: %r", job.id, error)
            await turn.records.insist(submission.accept, job.id, None)
            with suppress(Exception):  # or its member would be told to ask again
                await turn.whisper(f"#{job.id} is queued. Its progress cannot be shown, but its result will come.")
            return
        await turn.records.insist(submission.accept, job.id, receipt)
        if by_direct_message:
            with suppress(Exception):  # the direct message has told them
                await turn.whisper("Your result will come by direct message, with a button to share it here.")

    async def _send_directly(self, job: Job, status: Message) -> str:
        try:
            return await self._platform.post(place_of(job), status, nonce=nonce(job.id, job.created_at, Step.STATUS))
        except UnreachableError:
            raise RefusalError("I cannot send you a direct message; allow them, or leave private off.") from None


async def _store(turn: Turn, name: str, upload: Upload) -> str:
    data = await upload.read()
    try:
        await asyncio.to_thread(inspect_picture, data)
    except RefusalError as refusal:
        raise RefusalError(f"{name.capitalize()} ({shorten(upload.name, 80)}): {refusal}") from None
    return await turn.records.put(data)
