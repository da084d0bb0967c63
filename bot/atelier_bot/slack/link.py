from dataclasses import dataclass

from atelier_bot.slack.people import People
from atelier_bot.slack.posts import Posts
from atelier_bot.slack.transfers import Transfers
from atelier_bot.slack.web import Web
from atelier_bot.slack.workspace import Workspace


@dataclass(frozen=True)
class Link:
    """The parts that a signed-in adapter works with."""

    web: Web
    workspace: Workspace
    people: People
    transfers: Transfers
    posts: Posts
