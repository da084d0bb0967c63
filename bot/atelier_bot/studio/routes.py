"""The studio's HTTP interface, which only its own page uses."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from aiohttp import WSCloseCode, web

from atelier_bot.conversation.conversation import Conversation
from atelier_bot.messages import Message
from atelier_bot.platform import Value
from atelier_bot.studio import guard
from atelier_bot.studio.drawing import Drawing, Json
from atelier_bot.studio.feed import Feed
from atelier_bot.studio.receiving import received
from atelier_bot.studio.shelf import Shelf
from atelier_bot.studio.visit import Visit, new_origin
from atelier_core.errors import RefusalError

JOBS_PER_PAGE = 24


class Routes:
    def __init__(self, conversation: Conversation, feed: Feed) -> None:
        self._conversation = conversation
        self._feed = feed
        self._shelf = Shelf(conversation)
        self._drawing = Drawing(conversation, self._shelf)
        self._sockets: set[web.WebSocketResponse] = set()

    def application(self) -> web.Application:
        application = web.Application(middlewares=[guard.refuse_other_sites])
        application.on_response_prepare.append(guard.add_headers)
        application.on_shutdown.append(self._hang_up)
        application.add_routes(
            [
                web.get("/api/commands", self._list_commands),
                web.get("/api/styles", self._list_styles),
                web.get("/api/jobs/before/{job:[0-9]{1,9}}", self._list_earlier_jobs),
                web.get("/api/live", self._watch),
                web.post("/api/run", self._run),
                web.post("/api/press", self._press),
                web.get("/{file:.*}", self._shelf.serve, allow_head=False),
            ]
        )
        return application

    async def _list_commands(self, _: web.Request) -> web.Response:
        return web.json_response(self._drawing.commands())

    async def _list_styles(self, _: web.Request) -> web.Response:
        cards = await self._conversation.style_cards(new_origin())
        return web.json_response([self._drawing.style(card) for card in cards])

    async def _list_earlier_jobs(self, request: web.Request) -> web.Response:
        return web.json_response(await self._page_of_jobs(int(request.match_info["job"])))

    async def _page_of_jobs(self, before: int | None) -> Json:
        found = await self._conversation.recall(new_origin(), before=before, limit=JOBS_PER_PAGE + 1)
        jobs = [self._drawing.message(message) for message in found[:JOBS_PER_PAGE]]
        return {"jobs": jobs, "has_earlier": len(found) > JOBS_PER_PAGE}

    async def _run(self, request: web.Request) -> web.Response:
        return await self._answer(
            request, lambda name, values, visit: self._conversation.run(new_origin(), name, values, visit)
        )

    async def _press(self, request: web.Request) -> web.Response:
        return await self._answer(
            request, lambda name, values, visit: self._conversation.press(new_origin(), name, visit, values)
        )

    async def _answer(
        self, request: web.Request, act: Callable[[str, Mapping[str, Value], Visit], Awaitable[None]]
    ) -> web.Response:
        visit = Visit(self._feed)
        try:
            async with received(request) as (name, values):
                await act(name, values, visit)
        except RefusalError as refusal:
            await visit.whisper(Message.of(str(refusal)))
        return web.json_response([self._drawing.message(answer) for answer in visit.answers])

    async def _watch(self, request: web.Request) -> web.WebSocketResponse:
        """A WebSocket, because six tabs of server-sent events would use up a browser's connections to one host."""
        socket = web.WebSocketResponse(max_msg_size=1024, compress=False, timeout=1)
        await socket.prepare(request)
        self._sockets.add(socket)
        sending = asyncio.create_task(self._send_jobs(socket))
        try:
            async for _ in socket:  # the page says nothing, but reading is what notices it leave
                pass
        finally:
            self._sockets.remove(socket)
            sending.cancel()
            with suppress(asyncio.CancelledError, ConnectionError):
                await sending
        return socket

    async def _send_jobs(self, socket: web.WebSocketResponse) -> None:
        """The latest jobs, and then each that changes. It is read afresh, so old news never overtakes new."""
        try:
            with self._feed.watch() as changes:
                await socket.send_json(await self._page_of_jobs(None))
                while True:
                    for job_id in await changes.take():
                        found = await self._conversation.recall(new_origin(), before=job_id + 1, limit=1)
                        message = next((self._drawing.message(each) for each in found if each.job_id == job_id), None)
                        await socket.send_json({"changed": job_id, "message": message})
        finally:
            await socket.close()  # the page then connects again

    async def _hang_up(self, _: web.Application) -> None:
        await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._sockets))
