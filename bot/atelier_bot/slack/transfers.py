"""Files, to and from Slack."""

import io
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus

import aiohttp
from yarl import URL

from atelier_bot.messages import File
from atelier_bot.platform import StatusGoneError, TooLargeError, UnreachableError, Upload
from atelier_bot.slack.pacing import Urgency
from atelier_bot.slack.receipts import Receipt
from atelier_bot.slack.web import NoFileError, Web
from atelier_bot.slack.workspace import Json
from atelier_bot.wording.phrases import shorten
from atelier_core.errors import RefusalError
from atelier_core.pictures import check_size
from atelier_core.queue.job import Role

ALT_TEXT_LENGTH = 1000
CHUNK_BYTES = 2**16


class Transfers:
    def __init__(self, web: Web, download_origin: str, read_file: Callable[[str], Awaitable[bytes]]) -> None:
        self._read_file = read_file
        self._web = web
        self._download_origin = URL(download_origin)

    async def receive(self, file: Json) -> Upload:
        """A file from another organisation may come as a stub that holds little but its id."""
        if "url_private" not in file:
            with suppress(NoFileError):
                file = (await self._web.call("files.info", file=file["id"]))["file"]
        if "url_private" not in file:
            raise RefusalError("I cannot open that file; it may be deleted, or in a channel that I am not invited to.")
        url = URL(file.get("url_private_download") or file["url_private"])
        origin = self._download_origin
        if (url.scheme, url.host, url.port) != (origin.scheme, origin.host, origin.port):  # the token goes nowhere else
            raise RefusalError("That file is kept outside Slack; upload the picture itself.")
        read = partial(self._download, url, is_page=file.get("mimetype") == "text/html")
        return Upload(file.get("name") or "picture", file.get("size", 0), read, poster=file.get("user"))

    async def stage(self, files: Sequence[File], urgency: Urgency) -> tuple[str, ...]:
        """Send the bytes and return the files' ids. No one sees them yet, and Slack discards any left unshared."""
        return tuple([await self._stage(file, urgency) for file in files])

    async def share(self, staged: Receipt, urgency: Urgency) -> None:
        # Only `channels` takes a member's id.
        target = {"channels" if staged.channel.startswith(("U", "W")) else "channel_id": staged.channel}
        listed = [{"id": file} for file in staged.files]
        await self._web.call("files.completeUploadExternal", urgency, files=listed, thread_ts=staged.thread, **target)

    async def delete(self, files: Sequence[str]) -> None:
        """Delete files that were shared together, and the message that Slack made to hold them."""
        holder = await self.holder(files[0]) if files else None
        for file in files:
            with suppress(NoFileError):
                await self._web.call("files.delete", file=file)
        if holder:
            with suppress(StatusGoneError, UnreachableError):
                await self._web.call("chat.delete", channel=holder.channel, ts=holder.ts)

    async def holder(self, file: str) -> Receipt | None:
        """The message that shows a file, which an upload's reply does not name. Later shares are members' own."""
        try:
            shares = (await self._web.call("files.info", file=file))["file"].get("shares", {})
        except NoFileError:
            return None
        made = [(channel, each) for kind in shares.values() for channel, listed in kind.items() for each in listed]
        return min((Receipt(channel, each["ts"]) for channel, each in made), key=lambda at: float(at.ts), default=None)

    async def _stage(self, file: File, urgency: Urgency) -> str:
        """The SDK's own upload would hold all of a message's files in memory, and its calls could not be paced."""
        data = await self._read_file(file.key)
        alt_text = None if file.role is Role.VIDEO else shorten(file.description, ALT_TEXT_LENGTH)
        slot = await self._web.call(
            "files.getUploadURLExternal", urgency, filename=file.name, length=len(data), alt_txt=alt_text
        )
        proxy = self._web.client.proxy
        async with self._web.session.post(slot["upload_url"], data=io.BytesIO(data), proxy=proxy) as sent:
            if sent.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                raise TooLargeError(file.name)
            sent.raise_for_status()
        return str(slot["file_id"])

    async def _download(self, url: URL, *, is_page: bool) -> bytes:
        client, received = self._web.client, io.BytesIO()
        headers = {"Authorization": f"Bearer {client.token}"}
        try:
            # Slack may redirect to a signed address, or to its login page. aiohttp takes the token to no other origin.
            async with self._web.session.get(url, headers=headers, proxy=client.proxy) as reply:
                reply.raise_for_status()
                if reply.content_type == "text/html" and not is_page:
                    raise RefusalError(
                        "Slack would not let me read that file; whoever runs Atelier must add the files:read scope "
                        "and reinstall the app."
                    )
                async for chunk in reply.content.iter_chunked(CHUNK_BYTES):
                    received.write(chunk)
                    check_size(received.tell())
        except aiohttp.ClientError:
            raise RefusalError("That file could not be downloaded from Slack; send it again.") from None
        return received.getvalue()
