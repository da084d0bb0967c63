"""One request from the studio's only member, who is also its moderator."""

import uuid

from atelier_bot.messages import Message
from atelier_bot.platform import Origin
from atelier_bot.studio.feed import Feed

COMMUNITY = "local"
NO_UPLOAD_LIMIT = 2**31 - 1


def new_origin() -> Origin:
    return Origin(uuid.uuid4().hex, COMMUNITY, channel="studio", member="owner", upload_limit=NO_UPLOAD_LIMIT)


class Visit:
    """An exchange that gathers its answers for the HTTP response."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self.answers: list[Message] = []

    async def acknowledge(self, *, public: bool) -> None:
        """The browser waits for as long as it takes."""

    async def say(self, message: Message) -> str:
        self.answers.append(message)
        return self._feed.show(message)

    async def whisper(self, message: Message) -> None:
        self.answers.append(message)

    async def is_moderator(self) -> bool:
        return True
