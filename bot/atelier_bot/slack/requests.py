"""Turning each kind of Slack payload into a call on the conversation."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from slack_sdk.errors import SlackApiError

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.messages import Message, Usage
from atelier_bot.platform import UNKNOWN_POSTER, UnreachableError, Upload, Value
from atelier_bot.slack import forms, parsing
from atelier_bot.slack.blocks import MORE
from atelier_bot.slack.exchange import SlackExchange
from atelier_bot.slack.forms import Memo, Posted
from atelier_bot.slack.link import Link
from atelier_bot.slack.pacing import Urgency
from atelier_bot.slack.web import FAILURES, error_code
from atelier_bot.slack.workspace import MAIN_COMMAND, Json
from atelier_bot.wording.phrases import shorten
from atelier_core.commands.base import Artwork
from atelier_core.commands.members import Help
from atelier_core.commands.moderation import SetReports
from atelier_core.commands.options import Kind, Option, Scalar
from atelier_core.commands.stylize import Stylize
from atelier_core.errors import RefusalError

SHORTCUTS = ("use_as_photo", "use_as_style")
"""Each fills one of stylize's pictures, in order."""
RESULT_NAME = re.compile(r"atelier-([0-9]{1,9})\b")


class Requests:
    """Each method takes a payload that is already acknowledged, and may raise RefusalError."""

    def __init__(self, conversation: Conversation, link: Link) -> None:
        self._conversation = conversation
        self._link = link

    async def message(self, event: Json, exchange: SlackExchange) -> None:
        files = event.get("files", [])
        name, typed = parsing.parse(event.get("text") or "", self._conversation, self._link.workspace.bot_user)
        name = name or (Stylize.name if files else Help.name)
        values: dict[str, Value] = {**typed}
        if name in self._conversation.commands:
            for option, file in parsing.assign_pictures(name, self._conversation.options(name), files).items():
                values[option] = await self._receive(file)
            if missing := [each for each in self._pictures(name) if each.required and each.name not in values]:
                advice = f"{missing[0].label} is missing: attach it to the message itself, or send "
                await exchange.whisper(Message.of(advice, Usage(name), " for a form."))
                return
        await self._run(name, values, exchange)

    async def command(self, body: Json, exchange: SlackExchange) -> None:
        workspace = self._link.workspace
        word = body["command"].removeprefix(workspace.slash(""))
        text = body.get("text", "") if word == MAIN_COMMAND else f"{word} {body.get('text', '')}"
        name, values = parsing.parse(text, self._conversation, workspace.bot_user)
        if self._needs_form(name, values):
            initial = self._checked(name, values) if values else {}
            await self._open(body, await self._form(exchange, _memo(exchange, command=name), initial))
        else:
            await self._run(name or Help.name, values, exchange)

    async def shortcut(self, body: Json, exchange: SlackExchange) -> None:
        files = body["message"].get("files", [])
        # A stub from another organisation has no type yet.
        pictures = [file for file in files if file.get("mimetype", "image/").startswith("image/")]
        if not pictures:
            raise RefusalError("That message has no picture attached.")
        option = self._pictures(Stylize.name)[SHORTCUTS.index(body["callback_id"])]
        posted = Posted(option.name, pictures[0]["id"], shorten(pictures[0].get("name") or "picture", 80))
        await self._open(body, await self._form(exchange, _memo(exchange, command=Stylize.name, posted=posted), {}))

    async def switch(self, body: Json, exchange: SlackExchange) -> None:
        """Offer a shortcut's picture to another command."""
        memo = replace(Memo.of(body["view"]), command=body["actions"][0]["value"])
        await self._link.web.call("views.update", view_id=body["view"]["id"], view=await self._form(exchange, memo, {}))

    async def press(self, body: Json, exchange: SlackExchange) -> None:
        await asyncio.gather(self._press(body, exchange), self._reset_menu(body))

    async def _press(self, body: Json, exchange: SlackExchange) -> None:
        action = body["actions"][0]
        button = action.get("selected_option", action)["value"]
        if form := self._conversation.form_for(button):
            await self._open(body, forms.modal(form.title, form.options, _memo(exchange, button=button), initial={}))
        else:
            await self._conversation.press(exchange.origin, button, exchange)

    async def _reset_menu(self, body: Json) -> None:
        """A select keeps showing its choice until its block gets a new id, and More must be ready for the next."""
        message = body.get("message")  # an ephemeral one is not sent back
        if body["actions"][0]["action_id"] != MORE or not message:
            return
        blocks = [{field: block[field] for field in block if field != "block_id"} for block in message["blocks"]]
        with suppress(*FAILURES):
            fresh = {"replace_original": True, "text": message["text"], "blocks": blocks}
            await self._link.web.respond(body["response_url"], fresh)

    async def submission(self, body: Json, exchange: SlackExchange) -> None:
        memo = Memo.of(body["view"])
        answers, files = forms.answers(body["view"])
        values: dict[str, Value] = {**answers, **{name: await self._receive(file) for name, file in files.items()}}
        if memo.posted:
            values[memo.posted.option] = await self._receive({"id": memo.posted.file})
        if memo.button:
            await self._conversation.press(exchange.origin, memo.button, exchange, values)
        else:
            await self._run(memo.command, values, exchange)

    async def _receive(self, file: Json) -> Upload:
        """A file is its uploader's, whoever shares it again. Atelier's own are known by their names."""
        upload = await self._link.transfers.receive(file)
        if upload.poster != self._link.workspace.bot_user:
            return upload
        result = RESULT_NAME.match(upload.name)
        return replace(upload, poster=UNKNOWN_POSTER, job_id=int(result[1]) if result else None)

    async def _run(self, name: str, values: Mapping[str, Value], exchange: SlackExchange) -> None:
        if name == SetReports.name and await exchange.is_moderator():
            await self._check_reports_channel(str(values.get("channel") or exchange.channel))
        await self._conversation.run(exchange.origin, name, values, exchange)

    async def _check_reports_channel(self, channel: str) -> None:
        """With Atelier's scopes, only a post shows whether reports would arrive."""
        posts = self._link.posts
        try:
            trial = await posts.send(channel, "", Message.of("Checking that I can post here."), Urgency.ANSWER)
        except UnreachableError:
            invite = f"/invite @{self._link.workspace.bot_name}"
            raise RefusalError(f"I cannot post reports there; add me to that channel with {invite} first.") from None
        await posts.remove(trial)

    def _pictures(self, name: str) -> list[Option]:
        return [option for option in self._conversation.options(name) if option.kind is Kind.PICTURE]

    def _needs_form(self, name: str, values: Mapping[str, str]) -> bool:
        if name not in self._conversation.commands:
            return False
        is_short = any(option.required and option.name not in values for option in self._conversation.options(name))
        return is_short or (not values and issubclass(self._conversation.commands[name], Artwork))

    def _checked(self, name: str, values: Mapping[str, str]) -> dict[str, Scalar]:
        """Refuse a bad value before a form is filled in around it. Stand-ins take the place of what is yet to come."""
        options = self._conversation.options(name)
        stand_ins = {
            option.name: next(iter(option.choices), "0") if option.minimum is None else option.minimum
            for option in options
            if option.required
        }
        command = self._conversation.commands[name].parse({**stand_ins, **values}, options)
        return {option: getattr(command, option) for option in values}

    async def _form(self, exchange: SlackExchange, memo: Memo, initial: Mapping[str, Scalar]) -> Json:
        commands = self._conversation.commands
        options = sorted(
            self._conversation.options(memo.command), key=lambda each: each.name != commands[memo.command].free_text
        )
        others = []
        if posted := memo.posted:
            options = [option for option in options if option.name != posted.option]
            takers = [name for name in commands if any(each.name == posted.option for each in self._pictures(name))]
            others = [name for name in takers if name != memo.command]
            if posted.option != self._pictures(Stylize.name)[0].name:  # the picture is the style
                options = [option for option in options if option.kind is not Kind.STYLE]
        styles = await self._conversation.style_names(exchange.origin)
        title = memo.command.capitalize()
        return forms.modal(title, options, memo, initial=initial, styles=styles, other_commands=others)

    async def _open(self, body: Json, view: Json) -> None:
        try:
            await self._link.web.call("views.open", trigger_id=body["trigger_id"], view=view)
        except SlackApiError as error:
            if error_code(error) == "expired_trigger_id":
                raise RefusalError("The form did not open in time; please try again.") from None
            raise


def _memo(exchange: SlackExchange, *, command: str = "", button: str = "", posted: Posted | None = None) -> Memo:
    return Memo(exchange.channel, exchange.thread, exchange.response_url, command, button, posted)
