"""The messages of one job, from its place in the queue to its result."""

from dataclasses import replace

from atelier_bot.messages import Bar, Bold, Channel, File, Line, Link, Member, Message, Usage
from atelier_bot.wording.buttons import Action, button, result_buttons
from atelier_bot.wording.phrases import duration, joined, settings, title
from atelier_core.commands.options import Kind, as_typed
from atelier_core.commands.stylize import Gallery, StyleSave, Stylize
from atelier_core.queue.job import Job, Outcome, Role, Source, State, StoredFile
from atelier_core.queue.turns import Spot

DESCRIPTIONS = {
    Role.PICTURE: "The result",
    Role.MORPH: "One face turning into the other",
    Role.VIDEO: "A video of one face turning into the other",
    Role.COMPARISON: "Before on the left, and after on the right",
    Role.PROGRESS: "The picture taking shape",
    Role.BEFORE: "The picture before the change",
    Role.THUMBNAIL: "The result, small",
}


def standing(spot: Spot) -> Line:
    if spot.state is State.RUNNING and not spot.has_worker:
        return ("Its worker has stopped, and no other is running just now; it will start again when one is back",)
    if spot.state is State.RUNNING:
        return (Bar(spot.progress), f" · {duration(spot.seconds_left)} left")
    place = "Next in the queue" if spot.place == 1 else f"Number {spot.place} in the queue"
    if not spot.has_worker:
        return (f"{place} · no worker is running just now, so it will start when one is back",)
    if not spot.has_ready_worker and spot.has_faulty_worker:
        return (f"{place} · the worker could not download its models and keeps trying; its log says why",)
    if not spot.has_ready_worker:
        return (f"{place} · the worker is loading its models, which it has to download the first time",)
    return (f"{place} · ready in {duration(spot.seconds_left)}",)


def status(job: Job, spot: Spot) -> Message:
    lines = [_heading(job), standing(spot)]
    if isinstance(job.request, Stylize) and job.request.painting_name:
        lines.append((f"Taking the style from {job.request.painting_name}",))
    return Message(
        tuple(lines),
        footnote=f"#{job.id}",
        files=(attachment(job, Role.PROGRESS, job.preview),) if job.preview else (),
        buttons=(button(Action.CANCEL, job.id),),
        job_id=job.id,
        progress=spot.progress if spot.state is State.RUNNING else None,
    )


def summary(job: Job) -> Message:
    """What is left of a status message once its job has ended."""
    return Message((_heading(job), (f"{job.state.capitalize()}.",)), footnote=f"#{job.id}", job_id=job.id)


def result(job: Job, *, lighter: int = 0, shared: bool = False) -> Message:
    """`lighter` counts the times that the platform has refused this message's files as too large."""
    if job.outcome is None:
        lines = (_heading(job), (f"{job.failure} It did not count against your quota.",))
        delete = (button(Action.DELETE, job.id),)
        return Message(lines, footnote=f"#{job.id}", buttons=delete, notify=job.source.member, job_id=job.id)
    chosen = _choose_weights(job.outcome, job.source.upload_limit, lighter)
    files = {role: attachment(job, role, stored) for role, stored in chosen.items()}
    before, thumbnail = files.pop(Role.BEFORE, None), files.pop(Role.THUMBNAIL, None)
    notes = [*job.outcome.notes, *_lightening_note(job.outcome.picture, chosen.get(Role.PICTURE))]
    if Role.MORPH in files:
        files.pop(Role.PICTURE, None)  # only the still that stands for it in a report
    buttons, more = result_buttons(job, shareable=job.request.is_private and not shared)
    return Message(
        (_heading(job), *_particulars(job), *((note,) for note in notes)),
        footnote=" · ".join([f"#{job.id}", *settings(job.request), _size_and_time(job.outcome)]),
        files=tuple(files.values()),
        buttons=buttons,
        more=more,
        notify=None if shared else job.source.member,
        job_id=job.id,
        before=before,
        thumbnail=thumbnail,
    )


def details(job: Job, outcome: Outcome) -> Message:
    values = [(option, getattr(job.request, option.name)) for option in job.request.options()]
    lines: list[Line] = [
        (Bold(f"{option.label}: "), as_typed(value))
        for option, value in values
        if value is not None and option.kind is not Kind.PICTURE
        if option in job.request.chat_options() or value != option.default
    ]
    heading = (Bold(f"#{job.id}"), f" · {job.request.name} for ", Member(job.source.member))
    return Message((heading, *lines), footnote=f"{_size_and_time(outcome)} on {outcome.device}")


def report(job: Job, outcome: Outcome, reporter: str, receipt: str | None) -> Message:
    name = f"#{job.id}"
    about: Line = (Link(name, receipt) if receipt else name, " by ", Member(job.source.member))
    picture = replace(attachment(job, Role.PICTURE, outcome.files[Role.PICTURE][-1]), spoiler=True)
    return Message(
        ((Member(reporter), " reported ", *about, " in ", Channel(job.source.channel)), (title(job.request),)),
        files=(picture,),
        buttons=(button(Action.DELETE, job.id),),
    )


def notice(job_id: int, source: Source, reporter: str) -> Message:
    made = (f"#{job_id} by ", Member(source.member), " in ", Channel(source.channel))
    return Message.of(*made, ", which ", Member(reporter), " reported, has been deleted.")


def attachment(job: Job, role: Role, stored: StoredFile) -> File:
    name = f"atelier-{job.id}{'' if role is Role.PICTURE else f'-{role}'}.{stored.extension}"
    description = f"{DESCRIPTIONS[role]}: {title(job.request).text}"
    return File(name, stored.key, role, description, stored.width, stored.height, job.source.spoiler)


def _heading(job: Job) -> Line:
    return (title(job.request), " for ", Member(job.source.member))


def _particulars(job: Job) -> list[Line]:
    match job.request:
        case Stylize(credit=str(credit), style=style):
            return [(f"Style: {credit}" if style else f"With thanks to {credit}",)]
        case StyleSave(title=name, artist=artist):
            by: list[Line] = [(f"By {artist}",)] if artist else []
            return [*by, ("Anyone here can use it: ", Usage("stylize", name.lower()))]
        case Gallery(entrants=entrants):
            return [("From the top left: ", *joined([Member(entrant) for entrant in entrants]))]
    return []


def _size_and_time(outcome: Outcome) -> str:
    return f"{outcome.picture.width}×{outcome.picture.height} in {outcome.seconds:.1f} s"


def _choose_weights(outcome: Outcome, limit: int, lighter: int) -> dict[Role, StoredFile]:
    """Each file steps down to its lightest weight; then all but the picture go, and at last that too."""
    fitting = {
        role: [file for file in outcome.files[role] if file.size <= limit] or [outcome.files[role][-1]]
        for role in Role
        if role in outcome.files
    }
    beyond_lightest = lighter - max(map(len, fitting.values())) + 1
    kept = list(fitting) if beyond_lightest <= 0 else [Role.PICTURE] if beyond_lightest == 1 else []
    return {role: fitting[role][min(lighter, len(fitting[role]) - 1)] for role in kept}


def _lightening_note(full: StoredFile, sent: StoredFile | None) -> list[str]:
    if sent is None:
        return ["The picture could not be uploaded here at any size."]
    if sent.width < full.width:
        return [f"Scaled to {sent.width}×{sent.height} to fit the upload limit."]
    return ["Compressed to fit the upload limit, at full size."] if sent != full else []
