"""The studio's life, and what it tells its page."""

import socket
import subprocess
import sys
import threading
import webbrowser

import aiohttp
import pytest

from atelier_bot.studio import routes
from atelier_bot.studio.adapter import StudioAdapter
from atelier_core.errors import RefusalError
from tests.support.chat import Picture
from tests.support.easel import picture_bytes
from tests.support.studio_chat import ALL_JOBS, StudioChat


async def next_change(live, wanted):
    while not wanted(change := await live.receive_json(timeout=10)):
        pass
    return change


async def test_an_open_page_follows_a_job_from_the_queue_to_its_deletion(studio, easel):
    async with studio.http.ws_connect("/api/live") as live:
        assert await live.receive_json(timeout=10) == {"jobs": [], "has_earlier": False}
        await studio.send("edit", prompt="A smile")
        assert (await live.receive_json(timeout=10))["message"]["buttons"][0]["label"] == "Cancel"

        lease = easel.claim()
        easel.preview(lease, 0.5)
        running = (await next_change(live, lambda change: change["message"]["files"]))["message"]
        assert (running["progress"], running["files"][0]["role"]) == (0.5, "progress")

        easel.finish(lease)
        result = (await next_change(live, lambda change: change["message"]["notify"]))["message"]
        assert result["before"]["width"] == result["files"][0]["width"]

        await studio.forge_press("delete:1")
        assert (await next_change(live, lambda change: not change["message"]))["changed"] == 1


async def test_a_cancelled_job_leaves_an_open_page_and_its_neighbour_stays(studio):
    await studio.send("edit", prompt="A smile")
    second = await studio.send("edit", prompt="A frown")
    async with studio.http.ws_connect("/api/live") as live:
        assert [job["job"] for job in (await live.receive_json(timeout=10))["jobs"]] == [2, 1]
        await studio.press(second, "Cancel")
        assert (await next_change(live, lambda change: not change["message"]))["changed"] == 2
    assert len(await studio.channel()) == 1


async def test_stopping_hangs_up_and_a_restart_brings_what_finished_meanwhile(studio, easel):
    await studio.send("edit", prompt="A smile")
    async with aiohttp.ClientSession(studio.address, headers={"Origin": studio.address}) as page:
        async with page.ws_connect("/api/live") as live:
            await live.receive_json(timeout=10)
            await studio.stop()
            assert [message async for message in live if "jobs" in message.json()] == []
        easel.finish_all()
        await studio.start()
        async with page.ws_connect("/api/live") as live:
            (result,) = (await live.receive_json(timeout=10))["jobs"]
        async with page.get(result["files"][0]["url"]) as picture:
            assert (picture.content_type, (await picture.read())[1:4]) == ("image/png", b"PNG")


async def test_earlier_jobs_come_a_page_at_a_time(studio, monkeypatch):
    monkeypatch.setattr(routes, "JOBS_PER_PAGE", 2)
    for _ in range(4):
        await studio.send("edit", prompt="A smile")
    pages = [await studio.get(f"/api/jobs/before/{job}") for job in (ALL_JOBS, 3)]
    assert [[job["job"] for job in page["jobs"]] for page in pages] == [[4, 3], [2, 1]]
    assert [page["has_earlier"] for page in pages] == [True, False]


async def test_only_what_needs_other_people_is_left_out(studio, easel):
    commands = {command["name"]: command for command in await studio.get("/api/commands")}
    assert {"stylize", "morph", "style save", "gallery", "forget", "moderate limits"} <= commands.keys()
    assert not {"moderate block", "moderate channel", "moderate reports"} & commands.keys()
    assert "private" not in [option["name"] for option in commands["stylize"]["options"]]

    photo = Picture(picture_bytes())
    await studio.send("stylize", photo=photo, painting=photo, size=4096)
    assert easel.finish_all()[0].request.size == 4096
    (result,) = await studio.channel()
    assert "Delete" in result.buttons
    assert "Report" not in result.buttons


async def test_a_taken_port_is_refused_and_diagnosed_by_its_setting(storage, settings):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        settings = settings.model_copy(update={"studio_port": port})
        with pytest.raises(RefusalError, match=f"port {port}.*ATELIER_STUDIO_PORT"):
            await StudioChat(storage, settings).start()
        (taken,) = await StudioAdapter(settings).diagnose()
    (free,) = await StudioAdapter(settings).diagnose()
    assert "ATELIER_STUDIO_PORT" in taken.remedy
    assert (free.detail, free.remedy) == (f"http://127.0.0.1:{port}: the port is free", None)


async def test_a_running_studio_is_no_fault(storage, settings, monkeypatch):
    monkeypatch.setattr("atelier_bot.studio.adapter.LOOK_SECONDS", 20)
    async with StudioChat(storage, settings) as studio:
        port = int(studio.address.rpartition(":")[2])
        (finding,) = await StudioAdapter(settings.model_copy(update={"studio_port": port})).diagnose()
    assert (finding.detail, finding.remedy) == (f"{studio.address}: already running", None)


@pytest.mark.parametrize("wanted", [True, False])
async def test_the_browser_opens_on_the_studio_if_wanted(storage, settings, monkeypatch, wanted):
    opened, called = [], threading.Event()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(webbrowser, "open", lambda address: (opened.append(address), called.set()))
    async with StudioChat(storage, settings.model_copy(update={"open_browser": wanted})) as studio:
        await studio.channel()
        called.wait(5 if wanted else 0.05)
    assert opened == [studio.address] * wanted


def test_the_studio_imports_no_chat_library_and_no_torch():
    code = "import sys, atelier_bot.studio.adapter; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"discord", "slack_bolt", "slack_sdk", "torch", "numpy"} & set(imported)
