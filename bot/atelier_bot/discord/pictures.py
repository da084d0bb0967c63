"""Pictures that Discord holds: attached to a request, or posted earlier."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import discord

from atelier_bot.platform import UNKNOWN_POSTER, Upload
from atelier_core.errors import RefusalError

FILE_BYTES = 10 * 2**20
"""The most that Atelier sends in a file. An interaction's own limit may hold its caller's Nitro allowance."""

type Payload = Mapping[str, Any]


def attached(client: discord.Client, attachment: Payload, poster: str | None = None) -> Upload:
    name = attachment["filename"]
    spoiler = name.startswith("SPOILER_") or bool(attachment.get("flags", 0) & discord.AttachmentFlags.spoiler.flag)

    async def read() -> bytes:
        try:
            return await client.http.get_from_cdn(attachment["url"])
        except discord.HTTPException, aiohttp.ClientError:
            raise RefusalError("Discord would not hand over that picture; post it again and retry.") from None

    return Upload(name, attachment["size"], read, spoiler, poster)


def posted_in(client: discord.Client, message: Payload) -> list[Upload]:
    """A message's files, the likeliest first: only their bytes will tell which are pictures."""
    author = message["author"]["id"]
    if client.user and author == str(client.user.id):
        return _shown_by_atelier(client, message["components"])
    # Discord does not say who wrote a message that was forwarded.
    parts = [(message, author), *((each["message"], UNKNOWN_POSTER) for each in message.get("message_snapshots", ()))]
    files = [(file, poster) for part, poster in parts for file in part.get("attachments", ())]
    files.sort(key=lambda found: not found[0].get("content_type", "").startswith("image/"))
    return [attached(client, file, poster) for file, poster in files]


def _shown_by_atelier(client: discord.Client, components: list[Payload]) -> list[Upload]:
    """Discord leaves a file that a component shows out of the message's attachments, and does not give its size."""
    galleries = [each for each in components if each["type"] == discord.ComponentType.media_gallery.value]
    if not galleries:
        return []
    parts = [part for each in components for part in each.get("components", [each])]
    heading = next(part["content"] for part in parts if "content" in part).partition("\n")[0]
    maker = [UNKNOWN_POSTER, *re.findall(r"<@(\d+)>", heading)][-1]
    urls = [item["media"]["url"] for item in galleries[0]["items"]]
    files = [{"url": url, "filename": urlsplit(url).path.rpartition("/")[2], "size": FILE_BYTES} for url in urls]
    pressable = [option["value"] for part in parts for option in part.get("options", ())]
    job_id = int(pressable[0].partition(":")[2]) if pressable else None  # only a result has both a gallery and a menu
    return [replace(attached(client, file, maker), job_id=job_id) for file in files]
