"""What Atelier must be allowed, and how to say what it is not."""

import discord

from atelier_core.errors import RefusalError

NEEDED = {
    "view_channel": "View Channel",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "embed_links": "Embed Links",
    "attach_files": "Attach Files",
    "read_message_history": "Read Message History",
}


def invite_link(application_id: int) -> str:
    return discord.utils.oauth_url(application_id, permissions=discord.Permissions(**dict.fromkeys(NEEDED, True)))


def missing(granted: discord.Permissions, *, unused: str = "") -> list[str]:
    return [label for name, label in NEEDED.items() if name != unused and not getattr(granted, name)]


def obstacle(interaction: discord.Interaction) -> str | None:
    """Why a result could not be posted here. An answer to the interaction needs no permission, so proves nothing."""
    if interaction.guild is None:
        return None
    granted = interaction.app_permissions
    thread = interaction.channel if isinstance(interaction.channel, discord.Thread) else None
    if lacking := missing(granted, unused="send_messages" if thread else "send_messages_in_threads"):
        return f"Atelier cannot post here until a moderator gives it these permissions: {', '.join(lacking)}."
    if thread is None or granted.manage_threads:
        return None
    if thread.locked:
        return "This thread is locked, so Atelier cannot post in it."
    if thread.is_private() and interaction.guild.get_thread(thread.id) is None:  # Discord tells only its members of it
        return "Atelier is not in this private thread; mention it here to add it, and ask again."
    return None


def check_reports_channel(server: discord.Guild, channel_id: int) -> None:
    """Refuse a channel that reports would never reach, since no one would notice that they did not."""
    channel = server.get_channel(channel_id)
    if not isinstance(channel, discord.abc.Messageable):
        raise RefusalError("That channel takes no messages, so reports would be lost; name a text channel.")
    if lacking := missing(channel.permissions_for(server.me), unused="send_messages_in_threads"):
        raise RefusalError(f"Reports cannot go there until Atelier has these permissions in it: {', '.join(lacking)}.")
