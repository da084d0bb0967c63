"""Named styles and challenges."""

from atelier_core.community.swatches import built_in_styles
from tests.support.scenes import PAINTING, PHOTO, finish, stylized


async def save(chat, easel, title="Sunflowers", **values):
    await chat.send("style save", title=title, painting=PAINTING, artist="Vincent", **values)
    await finish(chat, easel)


async def test_a_photo_alone_gets_a_built_in_style_with_its_credit(chat, easel, storage):
    await chat.send("stylize", photo=PHOTO)
    job, result = await finish(chat, easel)
    style = built_in_styles()[job.request.style]
    assert storage.files.get(job.request.painting) == style.path.read_bytes()
    assert style.credit in result.text


async def test_a_saved_style_is_listed_used_credited_and_deleted(chat, easel, storage):
    await save(chat, easel)
    assert "already a style" in (await chat.send("style save", title="sunflowers", painting=PHOTO)).text
    listing = await chat.send("style list")
    assert "sunflowers – Vincent" in listing.text
    assert len(listing.files) == 1 + len(built_in_styles())

    await chat.send("stylize", photo=PHOTO, style="sunflowers")
    job, result = await finish(chat, easel)
    assert storage.files.get(job.request.painting) == PAINTING.data
    assert "Style: Vincent" in result.text

    assert "Deleted the style" in (await chat.send("style delete", style="sunflowers")).text
    assert "sunflowers" not in (await chat.send("style list")).text


async def test_a_misspelt_style_gets_the_nearest(chat):
    assert "did you mean “starry night”" in (await chat.send("style delete", style="stary night")).text


async def test_a_style_whose_file_is_damaged_is_not_kept(chat, easel):
    await chat.send("style save", title="broken", painting=PAINTING)
    easel.fail(easel.claim())
    assert "broken" not in (await chat.send("style list")).text


async def test_only_its_saver_or_a_moderator_deletes_a_style(community, easel):
    await save(community, easel)
    assert "Only the member who saved" in (await community.send("style delete", style="sunflowers", by="bob")).text
    assert "built in" in (await community.send("style delete", style="starry night", by="mod")).text
    assert "Deleted" in (await community.send("style delete", style="sunflowers", by="mod")).text


async def test_a_challenge_sets_the_default_and_its_gallery_shows_each_members_latest(community, easel):
    await save(community, easel)
    assert "no challenge" in (await community.send("gallery")).text
    assert "Only moderators" in (await community.send("style feature", style="sunflowers")).text
    assert "challenge is sunflowers" in (await community.send("style feature", style="sunflowers", by="mod")).text
    for member, private in (("ann", False), ("bob", False), ("ann", False), ("cat", True)):
        await community.send("stylize", photo=PHOTO, by=member, private=private)
        assert easel.finish_all()[0].request.style == "sunflowers"
    await stylized(community, easel, by="cat")  # with a painting of her own, so no entry
    await community.send("style feature", by="mod")

    await community.send("gallery")
    job, result = await finish(community, easel)
    assert len(job.request.entries) == 2
    assert "From the top left: @bob, @ann" in result.text


async def test_a_challenges_picture_comes_down_with_its_style(community, easel):
    await save(community, easel)
    await community.send("style feature", style="sunflowers", by="mod")
    await community.press(await community.send("forget"), "Erase everything")
    await community.eventually(lambda seen: not seen)
