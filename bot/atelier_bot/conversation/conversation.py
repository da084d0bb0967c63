"""The calls that an adapter makes. Each answers through its exchange, whatever goes wrong."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from atelier_bot.conversation import members, styles
from atelier_bot.conversation.answering import answering
from atelier_bot.conversation.moderation import moderate
from atelier_bot.conversation.submitting import Submitter
from atelier_bot.conversation.turn import Turn
from atelier_bot.messages import Message
from atelier_bot.platform import Exchange, Origin, Platform, Upload, Value
from atelier_bot.records import Records
from atelier_bot.wording import help as help_wording
from atelier_bot.wording import jobs as job_wording
from atelier_bot.wording.buttons import LABELS, Action, remixes_of
from atelier_core.commands.base import Command, Request
from atelier_core.commands.catalogue import COMMANDS
from atelier_core.commands.faces import Edit
from atelier_core.commands.members import Cancel, Forget, Help, History, Queue
from atelier_core.commands.moderation import Moderation
from atelier_core.commands.options import Kind, Option
from atelier_core.commands.remix import Remix
from atelier_core.commands.stylize import StyleDelete, StyleFeature, StyleList
from atelier_core.community import rules
from atelier_core.community.styles import styles_of
from atelier_core.community.swatches import built_in_styles
from atelier_core.errors import RefusalError
from atelier_core.pictures import check_size
from atelier_core.queue import outbox
from atelier_core.queue.job import UNFINISHED, Job, State, find_job, jobs_of
from atelier_core.queue.turns import spots_of
from atelier_core.settings import BotSettings

HANDLERS: dict[type[Command], Callable[[Turn, Any], Awaitable[None]]] = {
    Queue: members.show_queue,
    Cancel: members.cancel,
    History: members.show_history,
    Forget: members.offer_to_forget,
    StyleList: styles.list_styles,
    StyleDelete: styles.delete_style,
    StyleFeature: styles.feature_style,
    **dict.fromkeys(Moderation.__subclasses__(), moderate),
}
ACTIONS: dict[str, Callable[[Turn, Job], Awaitable[None]]] = {
    Action.CANCEL: members.cancel_job,
    Action.DETAILS: members.show_details,
    Action.REPORT: members.report,
    Action.DELETE: members.delete,
    Action.SHARE: members.share,
    Action.SHOW: members.show_again,
}
GONE = "That result has been deleted."


@dataclass(frozen=True)
class Form:
    """What a button asks for before it acts."""

    title: str
    options: tuple[Option, ...]


class Conversation:
    def __init__(self, platform: Platform, records: Records, settings: BotSettings) -> None:
        self._profile = platform.profile
        self._records = records
        self._submitter = Submitter(platform, settings.longest_wait_minutes * 60)
        self.commands = {command.name: command for command in COMMANDS if settings.faces or not command.needs_faces}

    def options(self, name: str) -> tuple[Option, ...]:
        """The options of a command that this platform offers."""
        command = self.commands[name]
        return command.options() if self._profile.advanced_options else command.chat_options()

    async def run(self, origin: Origin, name: str, values: Mapping[str, Value], exchange: Exchange) -> None:
        """Carry out a command. Values may be typed or text, and an unknown name gets the nearest command."""
        async with answering(exchange):
            if name not in self.commands:
                await exchange.whisper(help_wording.unknown(name, self.commands))
                return
            command, uploads = _parse(self.commands[name], self.options(name), values)
            is_public = isinstance(command, StyleFeature) or (isinstance(command, Request) and _shown(command, origin))
            await _acknowledge(origin, exchange, public=is_public)
            turn = await self._admit(origin, exchange, self._community(origin), to_forget=isinstance(command, Forget))
            if command.for_moderators:
                await turn.require_moderator("Only moderators can do that.")
            if isinstance(command, Request):
                await self._submitter.submit(turn, command, uploads)
            elif isinstance(command, Help):
                await exchange.whisper(self._help(command, await exchange.is_moderator()))
            else:
                await HANDLERS[type(command)](turn, command)

    def form_for(self, button_id: str) -> Form | None:
        """If there is a form, show it at once, and call `press` with its values when it is sent."""
        if button_id.partition(":")[0] != Remix.FURTHER:
            return None
        prompt = next(option for option in Edit.options() if option.name == "prompt")
        return Form(LABELS[Remix.FURTHER], (replace(prompt, required=True),))

    async def press(
        self, origin: Origin, button_id: str, exchange: Exchange, values: Mapping[str, Value] | None = None
    ) -> None:
        async with answering(exchange):
            action, _, number = button_id.partition(":")
            if action == Action.FORGET:
                await exchange.acknowledge(public=False)
                await members.forget(await self._admit(origin, exchange, self._community(origin), to_forget=True))
                return
            job, origin = await self._find_pressed(origin, number)
            if action in ACTIONS:
                await exchange.acknowledge(public=False)
                await ACTIONS[action](await self._admit(origin, exchange, job.source.community), job)
                return
            if job.expired:
                raise RefusalError(members.EXPIRED)
            request = next((made for remix, made in remixes_of(job).items() if remix == action), None)
            if request is None or (request.needs_faces and Edit.name not in self.commands):
                raise RefusalError("That cannot be done with this result.")
            if form := self.form_for(button_id):
                answers, _uploads = _parse(type(request), form.options, values or {})
                request = request.changed(**{option.name: getattr(answers, option.name) for option in form.options})
            if job.source.member != origin.member:  # they pressed it on a private result's shared copy
                request = request.changed(private=False)
            await _acknowledge(origin, exchange, public=_shown(request, origin))
            await self._submitter.remix(await self._admit(origin, exchange, job.source.community), request, job)

    async def style_names(self, origin: Origin) -> list[str]:
        """For a menu, or to complete what a member is typing. It waits for no lock."""
        return [card.name for card in await self.style_cards(origin)]

    async def style_cards(self, origin: Origin) -> list[styles.StyleCard]:
        if origin.community is None and not self._profile.direct_messages:
            return []
        return styles.cards((await self._records.read(styles_of, self._community(origin))).values())

    async def recall(self, origin: Origin, *, before: int | None, limit: int) -> list[Message]:
        """The member's jobs as they stand, newest first, for a platform that keeps no messages of its own."""
        community = self._community(origin)

        def read(db: Connection) -> list[Message]:
            spots = {spot.job_id: spot for spot in spots_of(db, community, origin.member)}
            states = (*UNFINISHED, State.DONE, State.FAILED)
            found = jobs_of(db, community, origin.member, states, before=before, limit=limit)
            return [
                job_wording.status(job, spots[job.id]) if job.id in spots else job_wording.result(job) for job in found
            ]

        return await self._records.read(read)

    async def read_file(self, key: str) -> bytes:
        """Raises FileNotFoundError for anything but the key of a file that still exists."""
        for style in built_in_styles().values():
            if style.path.name == key:
                return await asyncio.to_thread(style.path.read_bytes)
        return await self._records.get(key)

    def _community(self, origin: Origin) -> str:
        if origin.community is not None:
            return f"{self._profile.name}:{origin.community}"
        if not self._profile.direct_messages:
            raise RefusalError("Atelier takes no requests by direct message; ask in a channel, with private on.")
        return f"{self._profile.name}-direct:{origin.member}"

    async def _admit(self, origin: Origin, exchange: Exchange, community: str, *, to_forget: bool = False) -> Turn:
        is_personal = not community.startswith(f"{self._profile.name}:")
        allowed = ("*",) if is_personal else self._profile.communities
        found = await self._records.read(rules.rules_if_served, community, allowed)
        if found is None and not to_forget:  # a member can be forgotten even where Atelier has stopped serving
            found = await self._records.write(rules.found, community, allowed, self._profile.first_rules)
        return Turn(origin, exchange, self._records, community, found or rules.Rules())

    async def _find_pressed(self, origin: Origin, number: str) -> tuple[Job, Origin]:
        is_number = number.isascii() and number.isdigit() and len(number) < 10
        job = await self._records.read(find_job, int(number)) if is_number else None
        if job is None or job.source.platform != self._profile.name:
            raise RefusalError(GONE)
        if origin.is_direct and job.request.is_private and job.source.member == origin.member:
            # In the maker's direct messages, a private result still belongs to the channel where it was asked for.
            return job, replace(origin, channel=job.source.channel, thread=job.source.thread)
        if job.source.community != self._community(origin):
            raise RefusalError(GONE)
        is_anothers_secret = job.request.is_private and job.source.member != origin.member
        if is_anothers_secret and not await self._records.read(outbox.askers, job.id, outbox.Step.SHARE):
            raise RefusalError(GONE)
        return job, origin

    def _help(self, command: Help, is_moderator: bool) -> Message:
        if command.command is None:
            listed = [each for each in self.commands.values() if is_moderator or not each.for_moderators]
            return help_wording.overview(listed)
        name = command.command.lower().lstrip("/")
        if name in self.commands:
            return help_wording.of_command(self.commands[name], self.options(name))
        if group := [each for each in self.commands.values() if each.name.startswith(f"{name} ")]:
            return help_wording.overview(group)
        return help_wording.unknown(name, self.commands)


def _parse(
    command: type[Command], offered: tuple[Option, ...], values: Mapping[str, Value]
) -> tuple[Command, dict[str, Upload]]:
    """Until it is downloaded, a picture's place in the command is held by its option's name."""
    uploads = {name: value for name, value in values.items() if isinstance(value, Upload)}
    for option in offered:
        # Text in place of an upload would be taken for the key of a stored file, which may be someone else's.
        if values.get(option.name) not in (None, "") and (option.kind is Kind.PICTURE) != (option.name in uploads):
            raise RefusalError(f"{option.label} must be {option.accepts}.")
    for upload in uploads.values():
        check_size(upload.size)
    return command.parse({**values, **{name: name for name in uploads}}, offered), uploads


def _shown(request: Request, origin: Origin) -> bool:
    """Whether the request's status appears where it was made."""
    return origin.is_direct or not request.is_private


async def _acknowledge(origin: Origin, exchange: Exchange, *, public: bool) -> None:
    if public and origin.obstacle:
        raise RefusalError(origin.obstacle)
    await exchange.acknowledge(public=public)
