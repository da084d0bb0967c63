"""The commands with which a member looks after their own jobs."""

from typing import Annotated, ClassVar

from pydantic import Field

from atelier_core.commands.base import Command


class Queue(Command):
    """Show the queue and your place in it"""

    name: ClassVar = "queue"


class Cancel(Command):
    """Cancel your waiting and running jobs"""

    name: ClassVar = "cancel"
    free_text: ClassVar = "job"

    job: Annotated[str | None, Field(max_length=20, description="Only this job, such as #12")] = None


class History(Command):
    """List your latest results"""

    name: ClassVar = "history"


class Help(Command):
    """Show what Atelier can do, with examples"""

    name: ClassVar = "help"
    free_text: ClassVar = "command"

    command: Annotated[str | None, Field(max_length=40, description="A command whose options to show")] = None


class Forget(Command):
    """Erase your jobs and pictures here, and all that was made from them"""

    name: ClassVar = "forget"
