"""Holds what members saw against what the database recorded."""

import io
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from PIL import Image

from atelier_bot.slack.posts import PREVIEWS
from atelier_core.queue.job import UNFINISHED
from atelier_core.queue.leases import CRASHED
from tests.chaos import children
from tests.chaos.stage import LEASE_SECONDS
from tests.support.discord_server import NONCE_SECONDS

UPLOAD_NAME = re.compile(r"atelier-(\d+)(-progress)?\.")
UNRECORDED_BY = ("bot killed", "bot frozen", "worker frozen", "database interrupted", "disk full")
"""What can keep a bot from recording a post before its lease ends. A frozen worker may hold the database's lock."""


@dataclass
class Verdict:
    seconds: float
    requests: int
    faults: Counter
    accepted: int = 0
    outcomes: Counter = field(default_factory=Counter)
    not_accepted: Counter = field(default_factory=Counter)
    repeats: Counter = field(default_factory=Counter)
    blemishes: Counter = field(default_factory=Counter)
    broken_promises: list = field(default_factory=list)


def judge(storm, rows, endings, seconds):
    verdict = Verdict(seconds, len(storm.requests), Counter(blow.name for blow in storm.faults.blows))
    jobs, seen = defaultdict(list), defaultdict(list)
    for row in rows:
        jobs[int(row.member.lstrip("U"))].append(row)
    members = {row.id: member for member, theirs in jobs.items() for row in theirs}
    for venue in storm.venues:
        for sighting in map(venue.sighting, venue.posts()):
            upload = UPLOAD_NAME.match(next(iter(sighting.files), ""))
            seen[sighting.member or (upload and members[int(upload[1])])].append(sighting)
    if endings != (ended := sum(row.state not in UNFINISHED for row in rows)):
        verdict.broken_promises.append(f"{ended} jobs ended, with {endings} outcomes between them")
    for request in storm.requests:
        case = Case(storm, verdict, request, jobs[request.member], seen[request.member])
        verdict.broken_promises += [f"{request.venue.name} member {request.member}: {each}" for each in case.faults()]
    return verdict


class Case:
    """All that came of one request."""

    def __init__(self, storm, verdict, request, jobs, seen):
        self._faults, self._verdict, self._request, self._jobs = storm.faults, verdict, request, jobs
        self._whispers = [each for each in seen if each.only_for]
        self._statuses = [each for each in seen if each.showed_a_place]
        self._outcomes = [each for each in seen if each.outcome]
        self._uploads = [each for each in seen if _picture(each)]
        self._previews = [each for each in seen if each.files and not (_picture(each) or each.showed_a_place)]

    def faults(self):
        """Count it, and yield each promise that was broken."""
        live = [job for job in self._jobs if job.request]
        if len(self._jobs) > 1:
            yield f"it became {len(self._jobs)} jobs"
        if self._statuses:
            self._verdict.accepted += 1
        else:
            self._verdict.not_accepted[self._request.venue.name, self._why_not_accepted(live)] += 1
        if live:
            yield from self._check_outcome(live[0])
            yield from self._count_repeats()
        elif self._statuses:
            yield "it was shown a place, and has no job"

    def _check_outcome(self, job):
        request, verdict = self._request, self._verdict
        expected = {children.DEADLY: CRASHED, children.REFUSED: "The stand-in refuses that."}.get(request.prompt)
        if job.state in UNFINISHED:
            yield f"job {job.id} is still {job.state}"
        elif job.failure != expected or bool(job.outcome) == bool(expected):
            yield f"job {job.id} ({request.prompt}) is {job.state}: {job.failure}"
        if request.channel in self._faults.deleted_channels and not self._outcomes:
            verdict.outcomes["its channel was gone"] += 1
            return
        standing = [each for each in self._outcomes if not each.deleted]
        if {(each.outcome, each.channel) for each in standing} != {(job.state, request.channel)}:
            yield f"job {job.id} is {job.state}, and its channel shows {[each.outcome for each in standing]}"
        elif job.outcome and not (self._uploads and all(map(self._is_theirs, self._uploads))):
            yield f"job {job.id} came without its own picture"
        else:
            verdict.outcomes[{None: "result", CRASHED: "told that it kills workers"}.get(job.failure, "refusal")] += 1
        if request.channel not in self._faults.deleted_channels:
            verdict.blemishes[request.venue.name, "status left showing a place"] += any(
                each.is_live_status for each in self._statuses
            )

    def _is_theirs(self, upload):
        shown = Image.open(io.BytesIO(_picture(upload))).convert("RGB").getpixel((0, 0))
        return all(abs(a - b) < 4 for a, b in zip(shown, children.colour_of(self._request.member), strict=True))

    def _count_repeats(self):
        name = self._request.venue.name
        kinds = {"outcome": self._outcomes, "status": [each for each in self._statuses if not each.deleted]}
        if name == "Slack":  # where pictures are posts of their own
            kinds |= {"picture": self._uploads}
        for kind, posts in kinds.items():
            for first, second in pairwise(posts):
                cause = self._cause_of_repeat(first, second)
                is_mended = first.deleted or second.deleted
                self._verdict.repeats[name, f"{kind}, then taken down" if is_mended else kind, cause] += 1
                could_tell = second.at - first.at < NONCE_SECONDS if name == "Discord" else kind == "picture"
                if cause is None or could_tell:
                    yield f"its {kind} was posted twice, {second.at - first.at:.1f} s apart ({cause})"
        pictures = [data for each in self._previews for data in each.files.values()]
        if len(pictures) > min(len(set(pictures)), PREVIEWS):
            yield f"it had {len(pictures)} previews, of which {len(set(pictures))} differ"

    def _cause_of_repeat(self, first, second):
        if any(started <= first.at <= ended for started, ended in self._request.venue.weather.lost_answers):
            return "the platform's answer was lost"
        # A lease can be lost at any time after the job's end, long before a slow post lands.
        owed_since = (self._jobs[0].finished_at or time.time()) - time.time() + time.perf_counter()
        return self._nearest_blow(min(owed_since, first.at - LEASE_SECONDS), first.at, second.at, UNRECORDED_BY)

    def _why_not_accepted(self, live):
        request = self._request
        if live:
            return "no place was shown, but the job ran"
        if self._whispers:
            is_shut_out = any("cannot post" in each.last for each in self._whispers)
            return "told that Atelier cannot post there" if is_shut_out else "told to try again"
        if not request.acknowledged:
            return "not acknowledged in time" if request.had_bot else "no bot was connected"
        return f"acknowledged, then silence: {self._cause_of_silence(request.at)}"

    def _cause_of_silence(self, asked):
        if self._nearest_blow(asked, asked, asked + LEASE_SECONDS / 4, ["bot killed"]):
            return "bot killed"
        if any(asked <= at <= asked + LEASE_SECONDS for at in self._request.venue.weather.spoiled_at):
            return "calls to the platform failed"
        # One that waits for the database may be in hand for much longer.
        return self._nearest_blow(asked, asked, asked + 3 * LEASE_SECONDS, ["bot killed", "bot upgraded"])

    def _nearest_blow(self, since, moment, until, names):
        """Faults overlap, so this is the likeliest cause and no more."""
        blows = [blow for blow in self._faults.blows if blow.name in names and blow.started <= until]
        during = [blow for blow in blows if blow.ended >= since]
        return min(during, key=lambda blow: abs(blow.started - moment)).name if during else None


def _picture(sighting):
    return next((data for name, data in sighting.files.items() if re.fullmatch(r"atelier-\d+\.\w+", name)), None)
