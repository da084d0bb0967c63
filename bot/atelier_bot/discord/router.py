"""Takes each interaction to the conversation. It goes by names and ids alone, so nothing dies with a restart."""

import asyncio

import discord
from discord import InteractionType

from atelier_bot.conversation.answering import InHand
from atelier_bot.conversation.conversation import Conversation
from atelier_bot.discord import forms, slash
from atelier_bot.discord.actions import MessageActions
from atelier_bot.discord.exchange import DiscordExchange, origin_of, unless_answered
from atelier_bot.discord.layout import MORE_MENU, Layout
from atelier_bot.discord.permissions import check_reports_channel
from atelier_bot.discord.pictures import Payload
from atelier_core.commands.moderation import SetReports


class Router:
    def __init__(self, conversation: Conversation, actions: MessageActions, layout: Layout, in_hand: InHand) -> None:
        self._in_hand = in_hand
        self._conversation = conversation
        self._actions = actions
        self._layout = layout

    def answer(self, interaction: discord.Interaction) -> asyncio.Task[None]:
        exchange = DiscordExchange(interaction, self._layout)

        async def route() -> None:
            with unless_answered():
                await self._route(interaction, interaction.data or {}, exchange)

        return self._in_hand.start(exchange, route())

    async def _route(self, interaction: discord.Interaction, data: Payload, exchange: DiscordExchange) -> None:
        conversation, client, origin = self._conversation, interaction.client, origin_of(interaction)
        match interaction.type:
            case InteractionType.autocomplete:
                await interaction.response.autocomplete(slash.completions(data, await conversation.style_names(origin)))
            case InteractionType.application_command if "target_id" in data:
                await interaction.response.send_modal(await self._actions.begin(origin, data))
            case InteractionType.application_command:
                name, values = slash.invocation(data)[0], slash.values_of(client, data)
                if name == SetReports.name and interaction.guild:
                    check_reports_channel(interaction.guild, int(str(values.get("channel", origin.channel))))
                await conversation.run(origin, name, values, exchange)
            case InteractionType.component if data["custom_id"] == MORE_MENU and not data.get("values"):
                await interaction.response.defer()  # the menu was only cleared
            case InteractionType.component:
                button_id = data["values"][0] if data["custom_id"] == MORE_MENU else data["custom_id"]
                if form := conversation.form_for(button_id):
                    fields = map(forms.field_for, form.options)
                    await interaction.response.send_modal(forms.modal(form.title, button_id, fields))
                else:
                    await conversation.press(origin, button_id, exchange)
            case InteractionType.modal_submit if conversation.form_for(data["custom_id"]):
                await conversation.press(origin, data["custom_id"], exchange, forms.answers(client, data))
            case InteractionType.modal_submit:
                await conversation.run(origin, *await self._actions.complete(origin, data), exchange)
