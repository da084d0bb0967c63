"""Rules, and the walls between communities."""

import pytest

from tests.support.chat import Picture
from tests.support.scenes import PAINTING, PHOTO, edited, finish, stylized


async def test_only_moderators_change_the_rules(community):
    assert "Only moderators" in (await community.send("moderate pause")).text
    assert "New jobs: open" in (await community.send("moderate show", by="mod")).text


async def test_one_member_cannot_fill_the_queue(community, easel):
    for _ in range(3):
        await community.send("edit", prompt="sad")
    assert "limit of 3 in the queue" in (await community.send("edit", prompt="sad")).text
    assert "Number 2" in (await community.send("edit", prompt="happy", by="bob")).text


async def test_size_and_quality_are_capped(community, easel):
    await community.send("moderate limits", largest_size=96, highest_quality="draft", by="mod")
    assert "largest size allowed here is 96" in (await community.send("stylize", photo=PHOTO, size=512)).text
    assert "allowed here is draft" in (await community.send("stylize", photo=PHOTO, quality="best")).text
    job, result = await stylized(community, easel)
    assert (job.request.quality, job.request.largest_size) == ("draft", 96)
    assert "Larger" not in result.buttons


async def test_atelier_keeps_to_its_channels(community):
    await community.send("moderate channel", channel="art", by="mod")
    assert "works only in #art" in (await community.send("edit", prompt="sad", at="other")).text
    assert "Next in the queue" in (await community.send("edit", prompt="sad")).text
    await community.send("moderate channel", remove=True, by="mod")
    assert "in the queue" in (await community.send("edit", prompt="sad", at="other")).text


async def test_sexual_prompts_are_refused_everywhere_by_default(chat, easel):
    assert "sexual or hateful" in (await chat.send("edit", prompt="N a k é d")).text
    _, result = await edited(chat, easel, "nude lipstick")
    assert "sexual or hateful" in (await chat.press(result, "Edit further", prompt="topless")).text
    assert easel.claim() is None


async def test_blocked_words_hold_for_old_buttons_too(community, easel):
    _, result = await edited(community, easel, "a Zömbie")
    await community.send("moderate words", words="zombie, evil clown", by="mod")
    assert "moderators have blocked" in (await community.send("edit", prompt="an EVIL clown")).text
    assert "moderators have blocked" in (await community.press(result, "Again")).text
    rude = await community.send("stylize", photo=PHOTO, painting=Picture(PAINTING.data, "zombie.png"))
    assert "Taking the style from the second picture" in rude.text
    await community.send("moderate words", words="Zombie", remove=True, by="mod")
    assert "in the queue" in (await community.press(result, "Again")).text


async def test_a_block_cancels_jobs_and_outlasts_forgetting(community, easel):
    await community.send("edit", prompt="sad")
    assert "Blocked members: @ann" in (await community.send("moderate block", member="ann", by="mod")).text
    assert easel.claim() is None
    await community.press(await community.send("forget"), "Erase everything")
    assert "blocked you" in (await community.send("edit", prompt="sad")).text
    await community.send("moderate unblock", member="ann", by="mod")
    assert "in the queue" in (await community.send("edit", prompt="sad")).text


async def test_a_pause_takes_no_new_jobs_and_lets_the_others_finish(community, easel):
    await community.send("edit", prompt="sad")
    await community.send("moderate pause", by="mod")
    assert "paused" in (await community.send("edit", prompt="happy")).text
    await finish(community, easel)
    await community.send("moderate resume", by="mod")
    assert "in the queue" in (await community.send("edit", prompt="happy")).text


async def test_only_the_first_community_is_served_by_default(community):
    await community.send("help")
    assert "does not serve this community" in (await community.send("edit", prompt="sad", community="away")).text


class TestTwoCommunities:
    @pytest.fixture
    def settings(self, settings):
        return settings.model_copy(update={"discord_servers": ("*",), "slack_workspaces": ("*",)})

    async def test_nothing_of_one_can_be_reached_from_the_other(self, community, easel):
        await edited(community, easel, "a home truth")
        await community.send("style save", title="ours", painting=PAINTING)
        away = {"community": "away"}
        assert "no results" in (await community.send("history", **away)).text
        assert "0 running and 0 waiting" in (await community.send("queue", **away)).text
        assert "ours" not in (await community.send("style list", **away)).text.split()
        assert "no style called" in (await community.send("style delete", style="ours", by="mod", **away)).text
        assert "not a finished face" in (await community.send("morph", first="#1", second="7", **away)).text
        assert "no job #2 here" in (await community.send("cancel", job="#2", by="mod", **away)).text
        for action in ("again", "details", "delete", "show", "share"):
            assert "deleted" in (await community.forge_press(f"{action}:1", **away)).text
        await community.send("moderate pause", by="mod", **away)
        assert "a home truth" in (await community.send("history")).text
        assert "in the queue" in (await community.send("edit", prompt="sad")).text


async def test_only_its_poster_edits_a_photo_or_remixes_its_edits(community, easel):
    job, result = await edited(community, easel, photo=PHOTO)
    for label in ("Stronger", "Video"):
        assert "Only the member who posted" in (await community.press(result, label, by="bob")).text
    assert "Only the member who posted" in (await community.send("morph", first="#1", second="7", by="bob")).text
    await community.press(result, "Edit further", prompt="glasses")
    assert easel.finish_all()[0].request.photo == job.request.photo

    await community.send("moderate limits", photo_edits="any", by="mod")
    assert "in the queue" in (await community.press(result, "Stronger", by="bob")).text
    await community.send("moderate limits", photo_edits="off", by="mod")
    assert "turned photo edits off" in (await community.send("edit", prompt="sad", photo=PHOTO)).text
    assert "in the queue" in (await community.send("edit", prompt="sad")).text
