import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import StyleSave, Stylize
from atelier_core.community.rules import Rules
from atelier_core.errors import DuplicateError, LeaseLostError, RefusalError, TryLaterError
from atelier_core.queue import duties, endings, leases, outbox, submission, workers
from atelier_core.queue.job import State, find_job
from atelier_core.queue.lines import STINT_SECONDS, recount
from atelier_core.queue.outbox import Step
from atelier_core.queue.tallies import FIRST_GUESS_SECONDS
from atelier_core.queue.turns import depth, lineup, spots_of
from atelier_core.storage.database import now
from atelier_core.storage.opening import open_storage
from atelier_core.storage.tables import jobs
from atelier_core.storage.tables import outbox as outbox_table
from tests.support.installation import on_both_databases
from tests.support.jobs import submit

pytestmark = on_both_databases


def owners(finished):
    return "".join(job.source.member for job in finished)


def expire_leases(storage):
    storage.database.write(lambda db: db.execute(update(jobs).values(lease_until=0)))


def owed(storage):
    """Take and close every outbox row, and return (job, step) in the order of sending."""
    sent = []
    while parcels := storage.database.write(outbox.take, "test", [], 60):
        for parcel in parcels:
            storage.database.write(outbox.close, parcel)
            sent.append((parcel.job_id, parcel.step))
    return sent


def test_members_take_turns(storage, easel):
    submitted = {job.id: job for job in [submit(storage, member) for member in "AAAABBC"]}
    assert owners(submitted[spot.job_id] for spot in storage.database.read(lineup)) == "ABCABAA"
    assert owners(easel.finish_all()) == "ABCABAA"


def test_a_small_community_is_not_crowded_out_by_a_large_one(storage, easel):
    for member in "ABC":
        submit(storage, member, community="large")
    for member in "xx":
        submit(storage, member, community="small")
    assert owners(easel.finish_all()) == "AxBxC"


def test_estimates_follow_recent_jobs_and_their_progress(storage, easel):
    submit(storage, "A")
    lease = easel.claim()
    storage.database.write(lambda db: db.execute(update(jobs).values(started_at=jobs.c.started_at - 40)))
    easel.finish(lease)
    submit(storage, "A"), submit(storage, "B")
    easel.preview(easel.claim(), progress=0.75)
    assert [round(spot.seconds_left) for spot in storage.database.read(lineup)] == [10, 50]


def waits(storage, member):
    """By both ways of working them out."""
    own = storage.database.read(spots_of, "test:home", member)
    whole = {spot.job_id: spot.wait_seconds for spot in storage.database.read(lineup)}
    assert [spot.wait_seconds for spot in own] == pytest.approx([whole[spot.job_id] for spot in own])
    return [round(spot.wait_seconds) for spot in own]


def submit_taking(storage, member, seconds):
    job = submit(storage, member)
    storage.database.write(
        lambda db: db.execute(update(jobs).where(jobs.c.id == job.id).values(effort=seconds / FIRST_GUESS_SECONDS))
    )
    storage.database.write(recount, "test:home", member)


def test_a_quick_job_is_not_told_to_wait_for_the_long_ones_that_it_will_pass(storage, easel):
    for member, seconds in (("A", 300), ("B", 100), ("C", 6), ("D", 3), ("E", 50), ("A", 3)):
        submit_taking(storage, member, seconds)
    long = easel.claim()
    assert [waits(storage, member) for member in "BCDE"] == [[300], [STINT_SECONDS], [6 + 2 * STINT_SECONDS], [409]]
    assert waits(storage, "A") == [0, 300]  # no job passes its own member's
    storage.database.write(leases.renew, long, 60, 0.95)  # too near its end to yield, though B's will
    assert waits(storage, "C") == [15 + STINT_SECONDS]


@pytest.mark.parametrize("member", "AB")
def test_a_job_that_has_crashed_neither_yields_nor_passes(storage, easel, member):
    submit_taking(storage, "A", 300), submit_taking(storage, "B", 3)
    easel.claim()
    storage.database.write(lambda db: db.execute(update(jobs).where(jobs.c.member == member).values(crashes=1)))
    assert waits(storage, "B") == [300]


def test_an_idle_worker_is_no_help_to_a_members_second_job(storage, easel):
    storage.database.write(workers.check_in, workers.Worker("second", "host", "cpu"), 60)
    submit_taking(storage, "A", 30), submit_taking(storage, "A", 30)
    assert waits(storage, "A") == [0, 30]


def test_a_members_own_spots_are_those_of_the_lineup(storage, easel):
    for community, member in ("xA", "xA", "xA", "xB", "yC", "yC", "yD", "zE"):
        submit(storage, member, community=community)
    easel.claim()
    whole = {spot.job_id: spot for spot in storage.database.read(lineup)}
    assert storage.database.read(spots_of, "test:x", "A") == [whole[1], whole[2], whole[3]]
    assert storage.database.read(depth, "test:x") == (1, 3)


def test_a_member_runs_one_job_at_a_time(storage, easel):
    for member in "AAB":
        submit(storage, member)
    assert owners(lease.job for lease in iter(easel.claim, None)) == "AB"


def test_workers_never_share_a_job(settings, storage):
    submitted = [submit(storage, f"member {number}").id for number in range(40)]
    together = threading.Barrier(4)

    def work(_):
        with open_storage(settings) as own:
            together.wait()
            return [lease.job.id for lease in iter(lambda: own.database.write(leases.claim, 60), None)]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(itertools.chain(*pool.map(work, range(4)))) == submitted


def test_a_job_starts_only_once_its_place_is_shown_or_its_bot_has_died(storage, easel):
    job = submit(storage, "A", accept=False)
    assert easel.claim() is None
    expire_leases(storage)
    assert easel.claim().job.id == job.id


def test_an_expired_lease_passes_on_and_fences_out_its_old_holder(storage, easel):
    job = submit(storage, "A")
    stalled = easel.claim()
    expire_leases(storage)
    successor = easel.claim()
    for late_write in (easel.finish, easel.fail, easel.preview):
        with pytest.raises(LeaseLostError):
            late_write(stalled)
    easel.finish(successor)
    assert owed(storage) == [(job.id, Step.RESULT), (job.id, Step.RETIRE)]


def test_a_job_that_keeps_killing_its_worker_fails_alone(storage, easel):
    poison = submit(storage, "A")
    for _ in range(leases.MAX_CRASHES):
        assert easel.claim().job.id == poison.id
        expire_leases(storage)
    sound = submit(storage, "A")
    assert easel.claim().job.id == sound.id
    assert storage.database.read(find_job, poison.id).failure == leases.CRASHED
    assert (poison.id, Step.RESULT) in owed(storage)


def test_handing_a_job_back_is_not_held_against_it(storage, easel):
    job = submit(storage, "A")
    for _ in range(2 * leases.MAX_CRASHES):
        storage.database.write(leases.hand_back, easel.claim())
    assert easel.finish_all()[0].id == job.id


def test_cancelling_takes_the_lease_away(storage, easel):
    job = submit(storage, "A")
    lease = easel.claim()
    assert storage.database.write(endings.cancel, job.id)
    with pytest.raises(LeaseLostError):
        storage.database.write(leases.renew, lease, 60, 0.5)
    assert not storage.database.write(endings.cancel, job.id)
    assert storage.database.read(find_job, job.id).state is State.CANCELLED


def test_one_event_makes_one_job(storage):
    submit(storage, "A", event="same")
    with pytest.raises(DuplicateError):
        submit(storage, "A", event="same")


def test_simultaneous_requests_cannot_pass_a_limit_together(storage):
    def attempt(_):
        try:
            return submit(storage, "A", rules=Rules(jobs_at_once=3))
        except RefusalError:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert len([job for job in pool.map(attempt, range(16)) if job]) == 3


def test_the_daily_quota_spares_failures_and_outlasts_forgetting(storage, easel):
    rules = Rules(jobs_per_day=2)
    submit(storage, "A", rules=rules)
    easel.fail(easel.claim())
    storage.database.write(endings.cancel, submit(storage, "A", rules=rules).id)
    first, _ = submit(storage, "A", rules=rules), submit(storage, "A", rules=rules)
    easel.finish_all()
    storage.database.write(endings.forget, "test:home", "A")
    with pytest.raises(TryLaterError) as refusal:
        submit(storage, "A", rules=rules)
    assert refusal.value.retry_at == pytest.approx(first.created_at + 24 * 3600, abs=1)
    storage.database.write(lambda db: db.execute(update(jobs).values(created_at=jobs.c.created_at - 24 * 3600)))
    submit(storage, "A", rules=rules)


def test_a_full_queue_refuses_with_a_time(storage):
    for member in "ABC":
        submit(storage, member, longest_wait_seconds=40)
    with pytest.raises(TryLaterError, match="queue is full"):
        submit(storage, "D", longest_wait_seconds=40)
    assert len(storage.database.read(lineup)) == 3


def test_a_status_that_arrives_after_the_result_is_still_retired(storage, easel):
    job = submit(storage, "A", accept=False)
    expire_leases(storage)
    easel.finish_all()
    owed(storage)
    storage.database.write(submission.accept, job.id, "late")
    assert owed(storage) == [(job.id, Step.RETIRE)]


def test_a_failing_channel_holds_up_no_other_and_keeps_its_order(storage, easel):
    broken, sound = submit(storage, "A", channel="broken"), submit(storage, "B", channel="sound")
    easel.finish_all()
    taken = {parcel.job_id: parcel for parcel in storage.database.write(outbox.take, "test", [], 60)}
    storage.database.write(outbox.retry_later, taken[broken.id])
    storage.database.write(outbox.close, taken[sound.id])
    assert owed(storage) == [(sound.id, Step.RETIRE)]
    storage.database.write(outbox.postpone, taken[broken.id], -1)
    assert owed(storage) == [(broken.id, Step.RESULT), (broken.id, Step.RETIRE)]


def test_a_result_posted_while_its_job_is_erased_is_taken_down(storage, easel):
    job = submit(storage, "A")
    easel.finish_all()
    (in_flight,) = storage.database.write(outbox.take, "test", [], 60)
    storage.database.write(endings.erase, job.id)
    assert owed(storage) == [(job.id, Step.REMOVE)]
    storage.database.write(outbox.close, in_flight, "the result")
    (removal,) = storage.database.write(outbox.take, "test", [], 60)
    assert (removal.step, removal.subject) == (Step.REMOVE, "the result")


def test_forgetting_follows_remixes_and_leaves_no_words_on_disk(settings, storage, easel):
    original = submit(storage, "A", Edit(prompt="a xylophone secret"))
    remix = submit(storage, "B", Edit(prompt="a xylophone secret"), parents=[original.id])
    submit(storage, "C", Edit(prompt="a xylophone secret"), parents=[remix.id])
    unrelated = submit(storage, "B")
    easel.claim()
    assert storage.database.write(endings.forget, "test:home", "A") == 3
    storage.database.scrub()
    kept = storage.database.read(lambda db: db.scalars(select(jobs.c.id).where(jobs.c.request.is_not(None))).all())
    assert kept == [unrelated.id]
    assert not any(b"xylophone" in path.read_bytes() for path in settings.data_dir.rglob("*") if path.is_file())


def test_a_failed_job_can_be_tried_again(storage, easel):
    job = submit(storage, "A")
    assert not storage.database.write(leases.retry, job.id)
    easel.fail(easel.claim())
    assert storage.database.write(leases.retry, job.id)
    assert owed(storage) == []
    easel.finish_all()
    assert storage.database.read(find_job, job.id).failure is None


def test_a_spot_says_when_no_worker_is_alive(storage):
    worker = workers.Worker("one", "host", "cpu")
    submit(storage, "A")
    for lease_seconds, alive in ((60, True), (-1, False)):
        storage.database.write(workers.check_in, worker, lease_seconds)
        assert storage.database.read(lineup)[0].has_worker is alive


def test_a_spot_says_when_a_worker_cannot_get_its_models(storage):
    submit(storage, "A")
    for fault in ("The hub is away.", None):
        storage.database.write(workers.check_in, workers.Worker("one", "host", "cpu", False, fault), 60)
        assert storage.database.read(lineup)[0].has_faulty_worker is bool(fault)


def test_one_communitys_backlog_turns_no_other_away(storage):
    for member in "ABCDEF":
        submit(storage, member, community="busy")
    submit(storage, "x", community="quiet", longest_wait_seconds=40)


def test_an_outcome_waits_a_day_to_be_let_back_into_its_channel(storage, easel):
    job, write = submit(storage, "A"), storage.database.write
    easel.finish_all()
    tries, waited = [], 0
    while parcels := write(outbox.take, "test", [], 60):
        tries.append((parcels[0].step, waited))
        write(outbox.retry_if_let_back, *parcels)
        wait = write(lambda db: (db.scalar(select(func.max(outbox_table.c.due_at))) or 0) - now(db))
        waited += max(0, wait)
        later = update(outbox_table).values(due_at=0, created_at=outbox_table.c.created_at - max(0, wait))
        write(lambda db, later=later: db.execute(later))
    assert sum(waited < 600 for _, waited in tries) <= 6
    assert tries[-2:] == [(step, pytest.approx(24 * 3600, abs=60)) for step in (Step.RESULT, Step.RETIRE)]
    assert storage.database.read(find_job, job.id).state is State.DONE


def test_a_late_outcome_knocks_again_soon_after_its_first_refusal(storage, easel):
    submit(storage, "A")
    easel.finish_all()
    write = storage.database.write
    write(lambda db: db.execute(update(outbox_table).values(created_at=outbox_table.c.created_at - 3600)))
    write(outbox.retry_if_let_back, *write(outbox.take, "test", [], 60))
    assert write(lambda db: db.scalar(select(func.max(outbox_table.c.due_at))) - now(db)) <= outbox.FIRST_KNOCK_SECONDS


@pytest.mark.parametrize(("late_receipt", "removed"), [("a second copy", True), ("the result", False)])
def test_a_second_copy_from_a_bot_that_outlasted_its_lease_is_taken_down(storage, easel, late_receipt, removed):
    job = submit(storage, "A")
    easel.finish_all()
    (frozen,) = storage.database.write(outbox.take, "test", [], -1)
    (taken_over,) = storage.database.write(outbox.take, "test", [], 60)
    storage.database.write(outbox.close, taken_over, "the result")
    storage.database.write(outbox.close, frozen, late_receipt)
    assert ((job.id, Step.REMOVE) in owed(storage)) == removed
    assert storage.database.read(outbox.result_receipt, job.id) == "the result"


def test_only_a_try_that_never_ended_is_taken_over(storage, easel):
    submit(storage, "A")
    easel.finish_all()
    write = storage.database.write
    (stalled,), (second,) = write(outbox.take, "test", [], -1), write(outbox.take, "test", [], 60)
    assert [write(outbox.renew, each, 60) for each in (stalled, second)] == [False, True]
    write(outbox.postpone, second, -1)
    (third,) = write(outbox.take, "test", [], 60)
    assert [each.is_taken_over for each in (stalled, second, third)] == [False, True, False]


def test_a_stalled_bot_cannot_replace_its_successors_upload(storage, easel):
    job, write = submit(storage, "A"), storage.database.write
    easel.finish_all()
    (stalled,) = write(outbox.take, "test", [], -1)
    write(outbox.announce_upload, stalled, "label", "never shown")
    (successor,) = write(outbox.take, "test", [], 60)
    write(outbox.announce_upload, successor, "label", "shown")
    with pytest.raises(LeaseLostError):
        write(outbox.announce_upload, stalled, "label", "late")
    write(outbox.close, successor)
    assert storage.database.read(outbox.labelled_posts, job.id) == {"label": "shown"}
    assert owed(storage) == [(job.id, Step.RETIRE), (job.id, Step.REMOVE)]


def test_a_status_that_was_edited_late_is_retired_once_more(storage, easel):
    job = submit(storage, "A")
    easel.finish_all()
    storage.database.write(outbox.retire_again, job.id)
    assert owed(storage) == [(job.id, Step.RESULT), (job.id, Step.RETIRE)]
    storage.database.write(outbox.retire_again, job.id)
    assert owed(storage) == [(job.id, Step.RETIRE)]


def test_a_duty_passes_on_only_when_given_up_or_run_out(storage):
    def take(holder, seconds=60):
        return storage.database.write(duties.take, "statuses", holder, seconds)

    assert [take("old"), take("new"), take("old")] == [True, False, True]
    storage.database.write(duties.give_up, "old")
    assert [take("new", -1), take("newer"), take("new")] == [True, True, False]


def test_cancelling_lets_the_upload_and_its_previews_go(storage):
    photo = storage.files.put(b"sent by mistake")
    job = submit(storage, "A", Stylize(photo=photo))
    storage.database.write(outbox.record_post, job.id, Step.PREVIEW, "a preview")
    storage.database.write(endings.cancel, job.id)
    storage.files.collect(grace_seconds=0)
    with pytest.raises(FileNotFoundError):
        storage.files.get(photo)
    assert owed(storage) == [(job.id, Step.REMOVE), (job.id, Step.RETIRE)]


def test_a_removal_waits_for_a_closed_channel_too(storage):
    job = submit(storage, "A")
    storage.database.write(endings.erase, job.id)
    (removal,) = storage.database.write(outbox.take, "test", [], 60)
    storage.database.write(outbox.retry_if_let_back, removal)
    storage.database.write(outbox.postpone, removal, -1)
    assert owed(storage) == [(job.id, Step.REMOVE)]


def test_a_saved_style_gives_no_say_over_a_face_but_a_posted_picture_does(storage):
    picture = storage.files.put(b"a picture")
    style = submit(storage, "B", StyleSave(title="his", painting=picture), posters=["B"])
    own = submit(storage, "A", Stylize(photo=picture), posters=["A"], parents=[style.id])
    submit(storage, "A", Edit(prompt="sad", photo=picture), parents=[own.id])
    with pytest.raises(RefusalError, match="Only the member who posted"):
        submit(storage, "B", Edit(prompt="sad", photo=picture), parents=[own.id])
