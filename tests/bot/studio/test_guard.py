"""What the studio refuses. Every request here goes to the test's own server; only its headers name other sites."""

import json

import aiohttp
import pytest

from atelier_bot.studio import shelf
from atelier_core.pictures import MAX_PICTURE_BYTES
from tests.support.chat import Picture
from tests.support.easel import picture_bytes
from tests.support.studio_chat import form_of

EDIT = json.dumps({"name": "edit", "values": {"prompt": "A smile"}}).encode()
UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


@pytest.fixture
async def bare(studio):
    """A client that adds no Origin of its own."""
    async with aiohttp.ClientSession(studio.address) as session:
        yield session


async def status_of(request):
    async with request as response:
        return response.status


async def first_picture_url(studio, easel):
    await studio.send("edit", prompt="A smile")
    easel.finish_all()
    return (await studio.get("/api/jobs/before/2"))["jobs"][0]["files"][0]["url"]


async def test_other_sites_are_refused_on_every_route(studio, easel, bare):
    paths = ["/", "/api/commands", "/api/styles", "/api/jobs/before/9", await first_picture_url(studio, easel), "/none"]
    for foreign in [
        {"Host": "art.example", "Origin": "http://art.example"},
        {"Host": "localhost.art.example", "Origin": "http://localhost.art.example"},
        {"Origin": "http://art.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": f"{studio.address}.art.example/"},
    ]:
        for path in paths:
            assert await status_of(bare.get(path, headers=foreign)) == 403, (foreign, path)
        assert await status_of(studio.http.get("/api/live", headers=foreign | UPGRADE)) == 403
        for path in ("/api/run", "/api/press"):
            assert await status_of(studio.http.post(path, headers=foreign, data=form_of(EDIT))) == 403
    assert len(await studio.channel()) == 1


async def test_only_plain_reading_may_leave_out_its_origin(studio, bare):
    assert await status_of(bare.get("/")) == 200
    assert await status_of(bare.get("/api/live", headers=UPGRADE)) == 403
    assert await status_of(bare.post("/api/run", data=form_of(EDIT))) == 403


async def test_the_near_end_of_a_tunnel_is_the_studio_too(studio):
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000", "Sec-Fetch-Site": "same-origin"}
    assert await status_of(studio.http.post("/api/run", headers=tunnel, data=form_of(EDIT))) == 200


@pytest.mark.parametrize("path", ["/", "/api/commands", "/none"])
async def test_every_response_carries_the_policy(studio, path):
    async with studio.http.get(path) as response:
        policy = response.headers["Content-Security-Policy"]
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


async def test_only_files_that_the_studio_has_shown_are_served(studio, easel, storage):
    url = await first_picture_url(studio, easel)
    anothers = storage.files.put(picture_bytes("red"))
    assert await status_of(studio.http.get(url)) == 200
    for path in (f"/files/{anothers}/a.png", url.replace(".png", ".html"), "/page/..%2Fadapter.py", "/page/", "/%00"):
        assert await status_of(studio.http.get(path)) == 404, path

    await studio.forge_press("delete:1")
    storage.files.collect(grace_seconds=0)
    assert await status_of(studio.http.get(url)) == 404


async def test_the_files_shown_longest_ago_are_let_go(studio, easel, monkeypatch):
    monkeypatch.setattr(shelf, "REMEMBERED_FILES", 4)
    url = await first_picture_url(studio, easel)
    await studio.send("edit", prompt="A frown")
    easel.finish_all()
    await studio.forge_press("show:2")
    assert await status_of(studio.http.get(url)) == 404


async def test_a_range_of_a_file_is_served(studio, easel):
    url = await first_picture_url(studio, easel)
    async with studio.http.get(url, headers={"Range": "bytes=1-3"}) as response:
        assert (response.status, await response.read()) == (206, b"PNG")
        assert response.headers["Content-Range"].startswith("bytes 1-3/")
    for beyond in ("bytes=99999-", "pages=1"):
        assert await status_of(studio.http.get(url, headers={"Range": beyond})) == 416


async def test_too_large_a_picture_or_text_is_refused_in_words(studio):
    assert "64 MB" in (await studio.send("stylize", photo=Picture(bytes(MAX_PICTURE_BYTES + 1)))).text
    assert "too much text" in (await studio.send("edit", prompt="sad " * 20_000)).text
    assert await studio.channel() == []


async def test_a_file_name_arrives_as_it_is(studio):
    name = '../a\\b "c"; <i>é.png'
    status = await studio.send("stylize", photo=Picture(picture_bytes()), painting=Picture(picture_bytes(), name))
    assert name in status.text


@pytest.mark.parametrize(
    "ask",
    [
        b"not json",
        b"[" * 5000,
        b'{"name": "edit", "values": {"prompt": ["a"]}}',
        b'{"name": "stylize", "pictures": {"photo": "never sent.png"}}',
    ],
    ids=["text", "nested", "list", "missing part"],
)
async def test_a_malformed_request_is_a_bad_request(studio, ask):
    assert await status_of(studio.http.post("/api/run", data=form_of(ask))) == 400


async def test_a_body_of_another_kind_is_refused(studio):
    assert await status_of(studio.http.post("/api/run", data=EDIT)) == 415
    for content_type in ("multipart/form-data", "multipart/form-data; boundary=x"):
        assert await status_of(studio.http.post("/api/run", data=EDIT, headers={"Content-Type": content_type})) == 400
