"""What can be done with a result."""

from tests.support.scenes import edited, finish, result_of, stylized


async def test_each_kind_of_result_offers_its_own_buttons(community, easel):
    _, painted = await stylized(community, easel)
    _, face = await edited(community, easel)
    shared = {"Again", "Stronger", "Subtler", "Details", "Report", "Delete"}
    assert set(painted.buttons) == shared | {"Swap", "Larger", "Best quality"}
    assert set(face.buttons) == shared | {"Edit further", "Video"}


async def test_buttons_change_one_thing_about_a_stylisation(chat, easel):
    original, result = await stylized(chat, easel, seed=1_000_001)
    made = {}
    for label in ("Again", "Stronger", "Subtler", "Swap", "Larger", "Best quality"):
        await chat.press(result, label)
        made[label] = easel.finish_all()[0].request
    asked = original.request
    assert made["Again"] == asked.changed(seed=made["Again"].seed) != asked
    assert made["Stronger"] == asked.changed(strength=1.35)
    assert made["Subtler"] == asked.changed(strength=0.65)
    assert (made["Swap"].photo, made["Swap"].painting) == (asked.painting, asked.photo)
    assert made["Larger"].size == 192
    assert made["Larger"].start is not None
    assert (made["Best quality"].quality, made["Best quality"].seed) == ("best", asked.seed)


async def test_buttons_work_after_a_restart_and_on_results_of_results(chat, easel, storage):
    _, result = await edited(chat, easel)
    await chat.stop()
    await chat.start()
    await chat.press(result, "Edit further", prompt="with glasses")
    further, result = await finish(chat, easel)
    assert (further.request.prompt, storage.files.get(further.request.start)) == ("with glasses", b"state of 1")
    await chat.press(result, "Again")
    assert easel.finish_all()[0].request.start == further.request.start
    await chat.press(result, "Video")
    video, result = await finish(chat, easel)
    assert storage.files.get(video.request.state) == b"state of 2"
    assert "atelier-4-video.mp4" in [file.name for file in result.files]


async def test_details_give_what_it_takes_to_make_the_result_again(chat, easel):
    _, result = await edited(chat, easel, "very " * 190 + "sad", seed=42)
    details = (await chat.press(result, "Details")).text
    assert "very " * 190 + "sad" in details
    assert "Seed: 42" in details


async def test_anyone_may_remix_in_their_own_quota(community, easel):
    await community.send("moderate limits", jobs_per_day=1, by="mod")
    _, result = await edited(community, easel)
    assert "limit of 1 a day" in (await community.press(result, "Again")).text
    await community.press(result, "Again", by="bob")
    _, remix = await finish(community, easel)
    assert remix.pinged == {"bob"}


async def test_delete_takes_down_the_message_and_its_files(chat, easel, settings, storage):
    _, result = await stylized(chat, easel)
    assert "Deleted #1" in (await chat.press(result, "Delete")).text
    await chat.eventually(lambda seen: not seen)
    storage.files.collect(grace_seconds=0)
    assert list(settings.data_dir.glob("files/*/*")) == []
    assert "deleted" in (await chat.forge_press("again:1")).text


async def test_who_may_delete(community, easel):
    _, original = await stylized(community, easel)
    for deleter in ("bob", "ann", "mod"):  # its maker, who posted its photo, and a moderator
        await community.press(original, "Again", by="bob")
        remix, result = await finish(community, easel)
        assert "Only its maker" in (await community.press(result, "Delete", by="cat")).text
        assert f"Deleted #{remix.id}" in (await community.press(result, "Delete", by=deleter)).text
    assert "Only its maker" in (await community.press(original, "Delete", by="bob")).text


async def test_a_report_reaches_the_moderators_once_and_they_can_delete_from_it(community, easel):
    _, result = await edited(community, easel)
    assert "not chosen a channel" in (await community.press(result, "Report", by="bob")).text
    await community.send("moderate reports", channel="mods", by="mod")
    await community.press(result, "Report", by="bob")
    assert "already reported" in (await community.press(result, "Report", by="bob")).text
    report = await community.until(lambda seen: "@bob reported" in seen.text, at="mods")
    assert report.files
    await community.press(report, "Delete", by="mod")
    await community.eventually(lambda seen: not seen)
    gone = "#1 by @ann in #art, which @bob reported, has been deleted."
    await community.eventually(lambda seen: [(each.text, each.files) for each in seen] == [(gone, ())], at="mods")


async def test_a_private_result_comes_directly_until_it_is_shared(community, easel):
    await community.send("edit", prompt="a secret smile", private=True)
    _, result = await finish(community, easel, direct="ann")
    await community.press(result, "Stronger")
    stronger, result = await finish(community, easel, direct="ann")
    assert await community.channel() == []
    assert "not a finished face" in (await community.send("morph", first="#1", second="7", by="bob")).text
    assert "secret" not in (await community.forge_press("details:1", by="bob")).text

    await community.press(result, "Share")
    shared = await community.until(result_of(stronger))
    assert "Share" not in shared.buttons
    await community.press(shared, "Again", by="bob")
    await finish(community, easel)


async def test_a_button_that_was_never_offered_does_nothing(chat, easel):
    await edited(chat, easel)
    for button_id in ("swap:1", "nonsense:1", "again:99", "again:99999999999999999999"):
        answer = await chat.forge_press(button_id)
        assert answer.text in ("That cannot be done with this result.", "That result has been deleted.")
    assert easel.claim() is None


async def test_forget_erases_a_members_jobs_and_what_was_made_from_them(community, easel, storage):
    _, result = await stylized(community, easel)
    await community.press(result, "Swap", by="bob")
    await finish(community, easel)
    own, _ = await stylized(community, easel, by="bob")  # the same bytes, which are his too
    await community.send("edit", prompt="still waiting")
    warning = await community.send("forget")
    assert "Erased 3 jobs" in (await community.press(warning, "Erase everything")).text
    await community.eventually(lambda seen: all("@bob" in each.text and "#3" in each.text for each in seen))
    storage.files.collect(grace_seconds=0)
    assert storage.files.get(own.request.photo)
    assert easel.claim() is None


async def test_forget_empties_the_history(chat, easel):
    await edited(chat, easel)
    await chat.press(await chat.send("forget"), "Erase everything")
    assert "no results" in (await chat.send("history")).text
