"""A member's commands and buttons about jobs that already exist."""

from dataclasses import replace

from sqlalchemy import Connection

from atelier_bot.conversation.turn import Turn
from atelier_bot.messages import Bold, Channel, Line, Link, Message, Moment, Usage
from atelier_bot.wording import jobs as wording
from atelier_bot.wording.buttons import Action, button
from atelier_bot.wording.phrases import count, title
from atelier_core.commands.faces import job_number
from atelier_core.commands.members import Cancel, Forget, History, Queue
from atelier_core.errors import RefusalError
from atelier_core.queue import endings, outbox
from atelier_core.queue.contributors import posted_source
from atelier_core.queue.job import UNFINISHED, Job, Outcome, State, find_job, jobs_of
from atelier_core.queue.outbox import Step
from atelier_core.queue.turns import depth, spots_of

EXPIRED = "That result has expired, and its pictures are no longer kept; ask for it afresh."
LISTED_JOBS = 10
LISTED_TITLE_LENGTH = 50


async def show_queue(turn: Turn, _: Queue) -> None:
    def read(db: Connection) -> Message:
        whose = (turn.community, turn.origin.member)
        (running, waiting), spots = depth(db, turn.community), spots_of(db, *whose)[:LISTED_JOBS]
        own = {job.id: job for job in jobs_of(db, *whose, UNFINISHED)}
        lines: list[Line] = [(Bold(f"{running} running and {waiting} waiting"), " from this community.")]
        for spot in spots:
            name = title(own[spot.job_id].request, LISTED_TITLE_LENGTH)
            lines.append((f"#{spot.job_id} ", name, " · ", *wording.standing(spot)))
        if (running or waiting) and not spots:
            lines.append(("None of them is yours.",))
        return Message(tuple(lines))

    await turn.exchange.whisper(await turn.records.read(read))


async def cancel(turn: Turn, command: Cancel) -> None:
    if command.job is None:
        number = await turn.records.write(endings.cancel_all, turn.community, turn.origin.member)
        await turn.whisper(f"Cancelled {count(number, 'job')}." if number else "You have nothing in the queue.")
        return
    job = await turn.records.read(find_job, job_number(command.job))
    if job is None or job.source.community != turn.community:
        raise RefusalError(f"There is no job {command.job} here.")
    await cancel_job(turn, job)


async def cancel_job(turn: Turn, job: Job) -> None:
    if job.source.member != turn.origin.member:
        await turn.require_moderator("Only the member who asked for it, or a moderator, can cancel a job.")
    in_time = await turn.records.write(endings.cancel, job.id)
    await turn.whisper(f"Cancelled #{job.id}." if in_time else f"#{job.id} has already ended.")


async def show_history(turn: Turn, _: History) -> None:
    def read(db: Connection) -> list[tuple[Job, str | None]]:
        done = jobs_of(db, turn.community, turn.origin.member, [State.DONE], limit=LISTED_JOBS)
        return [(job, outbox.result_receipt(db, job.id)) for job in done]

    if not (results := await turn.records.read(read)):
        await turn.whisper("You have no results here yet. ", Usage("help"), " shows how to make one.")
        return
    lines: list[Line] = []
    for job, receipt in results:
        number = Link(f"#{job.id}", receipt) if receipt else f"#{job.id}"
        lines.append((number, " ", title(job.request, LISTED_TITLE_LENGTH), " · ", Moment(job.created_at)))
    shows = tuple(button(Action.SHOW, job.id, f"Show #{job.id}") for job, _ in results)
    await turn.exchange.whisper(Message(tuple(lines), more=shows))


async def show_again(turn: Turn, job: Job) -> None:
    if job.source.member != turn.origin.member:
        raise RefusalError("That is not one of your results.")
    _require_files(job)
    await turn.whisper_about([job], replace(wording.result(job), notify=None))


async def show_details(turn: Turn, job: Job) -> None:
    await turn.exchange.whisper(wording.details(job, _outcome(job)))


async def share(turn: Turn, job: Job) -> None:
    if job.source.member != turn.origin.member:
        raise RefusalError("Only the member who made it can share it.")
    _require_files(job)
    replace(turn, origin=replace(turn.origin, channel=job.source.channel)).require_welcome()
    turn.rules.check_not_paused()
    is_new = await turn.records.write(outbox.send_once, job.id, Step.SHARE, turn.origin.member)
    await turn.whisper("Sharing it in " if is_new else "You have already shared it in ", Channel(job.source.channel))


async def report(turn: Turn, job: Job) -> None:
    turn.rules.check_member(turn.origin.member)
    _require_files(job)
    if turn.rules.reports_channel is None:
        raise RefusalError("The moderators have not chosen a channel for reports, so please tell one of them directly.")
    is_new = await turn.records.write(outbox.send_once, job.id, Step.REPORT, turn.origin.member)
    await turn.whisper("Thank you: the moderators will see it." if is_new else "You have already reported this.")


async def delete(turn: Turn, job: Job) -> None:
    member = turn.origin.member
    if job.source.member != member and not await turn.records.read(posted_source, job.id, member):
        await turn.require_moderator(
            "Only its maker, whoever posted one of its pictures, or a moderator can delete it."
        )
    await turn.records.write(endings.erase, job.id)
    await turn.whisper(f"Deleted #{job.id}.")


async def offer_to_forget(turn: Turn, _: Forget) -> None:
    warning = (
        "This cancels and erases your jobs, pictures and saved styles in this community, "
        "with everything that anyone has made from them. It cannot be undone."
    )
    await turn.exchange.whisper(Message(((warning,),), buttons=(button(Action.FORGET),)))


async def forget(turn: Turn) -> None:
    number = await turn.records.write(endings.forget, turn.community, turn.origin.member)
    await turn.records.scrub()
    await turn.whisper(f"Erased {count(number, 'job')}. The last of their files will be gone within three minutes.")


def _require_files(job: Job) -> None:
    _outcome(job)
    if job.expired:
        raise RefusalError(EXPIRED)


def _outcome(job: Job) -> Outcome:
    if job.outcome is None:
        raise RefusalError(f"#{job.id} has no result.")
    return job.outcome
