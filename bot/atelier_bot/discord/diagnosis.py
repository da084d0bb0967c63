"""What `atelier doctor` says of a bot that has signed in."""

import discord

from atelier_bot.adapter import Finding
from atelier_bot.discord.permissions import invite_link, missing
from atelier_core.settings import BotSettings

CHECKED_SERVERS = 20
LISTED_CHANNELS = 5


async def examine(client: discord.Client, application: discord.AppInfo, settings: BotSettings) -> list[Finding]:
    link = invite_link(application.id)
    findings = [Finding("Discord token", f"signed in as {client.user}"), Finding("Discord invite link", link)]
    if application.interactions_endpoint_url:
        remedy = "Clear Interactions Endpoint URL under General Information in Discord's developer portal."
        findings.append(Finding("Discord application", "its commands go to a web address, not to Atelier", remedy))
    joined = [str(server.id) async for server in client.fetch_guilds(limit=None, with_counts=False)]
    if not joined:
        findings.append(Finding("Discord servers", "the bot is in none", f"Open {link} and choose your server."))
    named = [server for server in settings.discord_servers if server != "*"]
    development = [str(settings.discord_development_server)] if settings.discord_development_server else []
    for server in [*dict.fromkeys([*development, *(named or joined)])][:CHECKED_SERVERS]:
        if server in joined:
            findings.append(await _examine_server(client, int(server), link))
        else:
            remedy = f"Check the id in your settings, or invite the bot with {link}"
            findings.append(Finding(f"Discord server {server}", "the bot is not in it", remedy))
    return findings


async def _examine_server(client: discord.Client, server_id: int, link: str) -> Finding:
    assert client.user
    server = await client.fetch_guild(server_id, with_counts=False)
    bot = await server.fetch_member(client.user.id)
    subject = f"Discord server {server.name} ({server.id})"
    channels = [each for each in await server.fetch_channels() if not isinstance(each, discord.CategoryChannel)]
    granted = {channel: channel.permissions_for(bot) for channel in channels}
    lacking = {channel: missing(allowed) for channel, allowed in granted.items() if allowed.view_channel}
    faults = [f"#{channel.name} lacks {', '.join(names)}" for channel, names in lacking.items() if names]
    if usable := len(lacking) - len(faults):
        return Finding(subject, "; ".join([f"can post in {usable} of its channels", *faults[:LISTED_CHANNELS]]))
    if names := missing(bot.guild_permissions):
        return Finding(subject, f"the bot lacks {', '.join(names)}", f"Invite it again with {link}")
    detail = "; ".join(faults[:LISTED_CHANNELS]) or "the bot lacks View Channel in every channel"
    return Finding(subject, detail, "Allow these for the bot's role under Edit Channel, Permissions.")
