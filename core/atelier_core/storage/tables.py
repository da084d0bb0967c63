"""The schema as the code sees it. The migrations add up to it, and a test holds them to that.

Times are seconds since the epoch, by the database's clock.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()
Document = JSON(none_as_null=True)
RUNNING = text("state = 'running'")
HAS_LINE = text("queued > 0")


def _job_id(*, primary_key: bool = False) -> Column[Any]:
    return Column("job_id", ForeignKey("jobs.id"), nullable=False, primary_key=primary_key, index=not primary_key)


communities = Table(
    "communities",
    metadata,
    Column("id", Text, primary_key=True),  # platform:id
    Column("rules", Document, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("last_turn", Integer, nullable=False, default=0),
)

members = Table(
    "members",
    metadata,
    Column("community", ForeignKey("communities.id"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("last_turn", Integer, nullable=False, default=0),
    Column("times_forgotten", Integer, nullable=False, default=0),
    # The member's line of jobs that have yet to start, summed up so that turns need one row for each member.
    Column("queued", Integer, nullable=False, default=0),
    Column("first_job", Integer),
    Column("mean_effort", Double),
    Column("heaviest_command", Text),
    Index(  # it holds all that turns are worked out from, and no member who has nothing in line
        "members_in_line",
        *("community", "id", "last_turn", "queued", "first_job", "mean_effort", "heaviest_command"),
        sqlite_where=HAS_LINE,
        postgresql_where=HAS_LINE,
    ),
)

files = Table(
    "files",
    metadata,
    Column("key", Text, primary_key=True),
    Column("blob", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("written_at", Double, nullable=False),
    Column("maybe_unused", Boolean, nullable=False, index=True),  # spares collection a look at every file
)

# Blobs whose rows are gone, until they are deleted too.
trash = Table("trash", metadata, Column("blob", Text, primary_key=True))

# One row for each time that a member was forgotten, until PostgreSQL's files no longer hold their words.
scrubs = Table("scrubs", metadata, Column("id", Integer, primary_key=True))

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("event", Text, nullable=False, unique=True),
    Column("platform", Text, nullable=False),
    Column("community", Text, nullable=False),
    Column("member", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("thread", Text),
    Column("spoiler", Boolean, nullable=False),
    Column("upload_limit", BigInteger, nullable=False),
    Column("command", Text, nullable=False),
    Column("request", Document),  # null once erased: the row stays, so that erasing resets no quota
    Column("effort", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("claim", Integer, nullable=False, default=0),
    Column("crashes", Integer, nullable=False, default=0),
    Column("lease_until", Double),
    Column("progress", Double, nullable=False, default=0),
    Column("preview", Document),
    Column("outcome", Document),
    Column("failure", Text),
    Column("status_receipt", Text),
    Column("expired", Boolean, nullable=False, default=False),
    ForeignKeyConstraint(["community", "member"], ["members.community", "members.id"]),
    Index("jobs_by_state", "state", "community", "member"),
    Index("jobs_by_age", "expired", "finished_at"),
    Index("jobs_by_member", "community", "member", "created_at"),
    Index("jobs_by_channel", "community", "channel", "created_at"),
    Index("one_running_job_each", "community", "member", unique=True, sqlite_where=RUNNING, postgresql_where=RUNNING),
    sqlite_autoincrement=True,  # buttons hold job ids for ever, so none may be used twice
)

job_files = Table(
    "job_files",
    metadata,
    _job_id(primary_key=True),
    Column("key", ForeignKey("files.key"), primary_key=True, index=True),
    Column("is_preview", Boolean, primary_key=True),
)

# Everyone whose words or pictures went into a job, through any number of remixes.
contributors = Table(
    "contributors",
    metadata,
    _job_id(primary_key=True),
    Column("member", Text, primary_key=True, index=True),
    Column("part", Integer, nullable=False),
)

# What the engine worked out from a file, kept for as long as that file is.
derived_files = Table(
    "derived_files",
    metadata,
    Column("source", ForeignKey("files.key"), primary_key=True),
    Column("kind", Text, primary_key=True),  # with the model's version
    Column("key", ForeignKey("files.key"), nullable=False, index=True),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    _job_id(),
    Column("step", Text, nullable=False),
    Column("subject", Text),
    Column("created_at", Double, nullable=False),
    Column("due_at", Double, nullable=False),  # a bot that takes the row moves this on, as its lease
    Column("attempts", Integer, nullable=False, default=0),
    Column("is_in_hand", Boolean, nullable=False, default=False),  # still true if its bot died or stalled
    Column("lighter", Integer, nullable=False, default=0),
    sqlite_autoincrement=True,
)

# All that Atelier has posted about a job, so that it can be taken down again.
posts = Table(
    "posts",
    metadata,
    _job_id(primary_key=True),
    Column("step", Text, primary_key=True),
    Column("receipt", Text, primary_key=True),
    Column("label", Text),  # by which a later try finds it
)

# Shares and reports, each of which a member may ask for once.
asks = Table(
    "asks",
    metadata,
    _job_id(primary_key=True),
    Column("step", Text, primary_key=True),
    Column("member", Text, primary_key=True),
)

tallies = Table(
    "tallies",
    metadata,
    Column("command", Text, primary_key=True),
    Column("state", Text, primary_key=True),
    Column("jobs", Integer, nullable=False, default=0),
    Column("wait_seconds", Double, nullable=False, default=0),
    Column("run_seconds", Double, nullable=False, default=0),
    Column("recent_seconds", Double, nullable=False, default=0),
    Column("recent_effort", Double, nullable=False, default=0),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("device", Text, nullable=False),
    Column("is_ready", Boolean, nullable=False),
    Column("fault", Text),
    Column("alive_until", Double, nullable=False),
)

duties = Table(
    "duties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("until", Double, nullable=False),
)

styles = Table(
    "styles",
    metadata,
    Column("community", ForeignKey("communities.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    _job_id(),  # the job that saved it, which holds its pictures
)

challenges = Table(
    "challenges",
    metadata,
    Column("community", ForeignKey("communities.id"), primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("style", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
)
