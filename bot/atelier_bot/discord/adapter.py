"""The Discord adapter: signing in, registering commands, and the connection."""

from http import HTTPStatus
from typing import Any

import aiohttp
import discord

from atelier_bot.adapter import Finding
from atelier_bot.conversation.answering import InHand
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.discord import slash
from atelier_bot.discord.actions import MessageActions
from atelier_bot.discord.diagnosis import examine
from atelier_bot.discord.layout import Layout
from atelier_bot.discord.markup import Markup
from atelier_bot.discord.permissions import invite_link
from atelier_bot.discord.posts import Posts
from atelier_bot.discord.router import Router
from atelier_bot.platform import Pace, Profile
from atelier_core.errors import RefusalError, UnavailableError
from atelier_core.settings import BotSettings

PACE = Pace(running=5, waiting=20, community=1.5)
"""However many jobs wait, a server gets at most four edits in any five seconds."""
CALLS_PER_SECOND = 40
"""Discord allows a bot 50. Answers to interactions do not count."""

IN_SERVERS, IN_DIRECT_MESSAGES = 0, 1
INSTALLED_IN_SERVER = 0

WRONG_TOKEN = "Discord does not accept ATELIER_DISCORD_TOKEN"
NEW_TOKEN = "Copy a new one from Bot, Reset Token at https://discord.com/developers/applications"
NETWORK_ERRORS = (aiohttp.ClientError, OSError, discord.HTTPException)


class DiscordAdapter(Posts):
    def __init__(self, settings: BotSettings, *, pace: Pace = PACE, calls_per_second: float = CALLS_PER_SECOND) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # Atelier has no use for voice
        self.client = discord.Client(
            intents=discord.Intents(guilds=True), allowed_mentions=discord.AllowedMentions.none(), max_messages=None
        )
        super().__init__(self.client, calls_per_second)
        self.profile = Profile("discord", pace, settings.discord_servers, settings.discord_direct_messages)
        self._settings = settings
        self._in_hand = InHand()

    async def open(self, conversation: Conversation) -> str:
        actions = MessageActions(self.client, conversation)
        try:
            application = await self._sign_in()
            ids = await self._register(application.id, [*slash.definitions(conversation), *actions.definitions()])
        except discord.LoginFailure:
            raise RefusalError(f"{WRONG_TOKEN}. {NEW_TOKEN}") from None
        except NETWORK_ERRORS as error:
            if not _may_pass(error):
                raise RefusalError(f"Atelier could not start on Discord: {error}") from None
            await self.client.http.close()  # each sign-in opens a session, and the connector closes with the first
            self.client.http.connector = discord.utils.MISSING
            raise UnavailableError(f"Discord could not be reached ({str(error) or 'no answer'}).") from None
        self._layout = Layout(Markup(conversation.commands, ids), conversation.read_file)
        router = Router(conversation, actions, self._layout, self._in_hand)

        @self.client.event
        async def on_interaction(interaction: discord.Interaction) -> None:
            await router.answer(interaction)

        return f"Discord: signed in as {self.client.user}. Invite it with {invite_link(application.id)}"

    async def listen(self) -> None:
        # discord.py reconnects by itself, but only once it has had a socket: before that it raises AttributeError.
        while True:
            try:
                return await self.client.connect()
            except AttributeError:
                if self.client.ws is not None:
                    raise

    async def close(self) -> None:
        await self._in_hand.finish()
        await self.client.close()

    async def diagnose(self) -> list[Finding]:
        try:
            return await examine(self.client, await self._sign_in(), self._settings)
        except discord.LoginFailure:
            return [Finding("Discord token", WRONG_TOKEN, NEW_TOKEN)]
        except NETWORK_ERRORS as error:
            return [Finding("Discord", str(error), "Check that this machine can reach discord.com, and try again.")]

    async def _sign_in(self) -> discord.AppInfo:
        assert self._settings.discord_token
        token = self._settings.discord_token.get_secret_value().removeprefix("Bot ")
        if not (token.isascii() and token.isprintable()):  # no header could carry it
            raise discord.LoginFailure
        await self.client.login(token)
        assert self.client.application
        return self.client.application

    async def _register(self, application_id: int, definitions: list[Any]) -> dict[str, str]:
        """Replace whatever was registered before, and return each command's id by its name."""
        if server := self._settings.discord_development_server:
            try:
                registered = await self.client.http.bulk_upsert_guild_commands(application_id, server, definitions)
            except discord.Forbidden, discord.NotFound:
                where = "the server that ATELIER_DISCORD_DEVELOPMENT_SERVER names"
                raise RefusalError(f"The bot is not in {where}; invite it with {invite_link(application_id)}") from None
        else:
            for definition in definitions:
                is_direct = self.profile.direct_messages and "default_member_permissions" not in definition
                definition["contexts"] = [IN_SERVERS, IN_DIRECT_MESSAGES] if is_direct else [IN_SERVERS]
                definition["integration_types"] = [INSTALLED_IN_SERVER]  # a member's own install brings no bot
            registered = await self.client.http.bulk_upsert_global_commands(application_id, definitions)
        return {command["name"]: str(command["id"]) for command in registered}


def _may_pass(error: Exception) -> bool:
    if isinstance(error, discord.HTTPException):
        return error.status == HTTPStatus.TOO_MANY_REQUESTS or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
    return True
