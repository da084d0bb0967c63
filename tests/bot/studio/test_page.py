"""The page in a real browser."""

import io
import re
import shutil
from pathlib import Path

import pytest
import pytest_asyncio
from PIL import Image
from playwright.async_api import async_playwright, expect

from atelier_bot.studio import routes
from atelier_core.commands.options import Kind, Reach
from atelier_core.commands.stylize import Stylize
from atelier_core.pictures import inspect_picture
from tests.support.chat import Picture
from tests.support.easel import picture_bytes
from tests.support.studio_chat import StudioChat

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = [
    pytest.mark.browser,
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on the PATH"),
]
expect.set_options(timeout=20_000)

MARKUP = "<img src=x onerror=alert(1)><b>hi</b> @everyone"
GIVE_FILES = """([kind, files]) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
    const options = { dataTransfer: transfer, clipboardData: transfer, bubbles: true, cancelable: true };
    document.body.dispatchEvent(kind === "drop" ? new DragEvent(kind, options) : new ClipboardEvent(kind, options));
}"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    options = {"executable_path": CHROMIUM, "args": ["--disable-gpu", "--disable-software-rasterizer"]}  # far quicker
    async with async_playwright() as playwright, await playwright.chromium.launch(**options) as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def studio(storage, settings):
    """As elsewhere, but on the browser's event loop."""
    async with StudioChat(storage, settings) as chat:
        yield chat


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser, studio):
    """It fails the test on a script error, a breach of the security policy or a request to anywhere else."""
    faults = []
    async with await browser.new_page(reduced_motion="reduce") as page:
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda request: studio.address in request.url or faults.append(request.url))
        await page.goto(studio.address)
        await expect(page.get_by_role("heading", name="The walls are bare.")).to_be_visible()
        yield page
    assert faults == []


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def attached(name, colour):
    return {"name": name, "mimeType": "image/png", "buffer": picture_bytes(colour)}


async def tab_to(page, target):
    element = await target.element_handle()
    for _ in range(80):
        if await element.evaluate("element => element === document.activeElement"):
            return
        await page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {target}")


async def enter_on(page, target):
    await tab_to(page, target)
    await page.keyboard.press("Enter")


async def test_two_pictures_become_previews_a_comparison_and_a_download(page, easel, storage):
    form, stage = page.get_by_role("tabpanel"), page.locator("#stage")
    await button(form, "Photo").set_input_files(attached("photo.png", "red"))
    await button(form, "Painting").set_input_files(attached(f"{MARKUP}.png", "blue"))
    await enter_on(page, button(form, "Stylize"))
    await expect(stage).to_contain_text(f"Taking the style from {MARKUP}.png")
    await expect(form).to_contain_text(f"{MARKUP}.png")
    assert await page.locator("b, img[src=x]").count() == 0
    await tab_to(page, button(stage, "Cancel"))

    lease = easel.claim()
    request = lease.job.request
    assert [*map(storage.files.get, (request.photo, request.painting))] == [picture_bytes("red"), picture_bytes("blue")]
    for progress, shade in ((0.2, 51), (0.8, 204)):
        easel.preview(lease, progress)
        await expect(stage).to_contain_text(f"{progress:.0%}")
        await expect_shade(stage, shade)
    await expect(stage.get_by_role("img", name="The picture taking shape")).to_be_visible()
    await expect(button(stage, "Cancel")).to_be_focused()

    easel.finish(lease)
    await expect(stage.get_by_role("heading")).to_be_focused()
    await tab_to(page, stage.get_by_role("slider", name="Before and after"))
    for key, shade in (("End", 10), ("Home", 200)):  # the easel's shades of before and of after
        await page.keyboard.press(key)
        await expect_shade(stage, shade)

    async with page.expect_download() as downloading:
        await enter_on(page, stage.get_by_role("link", name="Download"))
    download = await downloading.value
    assert download.suggested_filename == "atelier-1.png"
    saved = Image.open(Path(await download.path()))
    assert (saved.format, saved.size, saved.getpixel((0, 0))) == ("PNG", (96, 64), (40, 200, 0))


async def expect_shade(stage, shade):
    """Wait until the picture on the screen has this much green."""
    box = await stage.locator("#view").bounding_box()
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 4, "width": 1, "height": 1}
    for _ in range(100):
        green = Image.open(io.BytesIO(await stage.page.screenshot(clip=spot))).getpixel((0, 0))[1]
        if abs(green - shade) <= 3:
            return
    pytest.fail(f"The picture's green is {green}, not {shade}")


async def test_a_prompt_stays_text_and_its_result_is_worked_on_by_keyboard(page, easel):
    stage, dialog = page.locator("#stage"), page.get_by_role("dialog")
    await tab_to(page, page.get_by_role("tab", name="Stylize"))
    await page.keyboard.press("ArrowRight")
    await page.keyboard.press("Tab")
    await page.keyboard.insert_text(MARKUP)
    await page.keyboard.press("Enter")
    await expect(stage.get_by_role("heading")).to_have_text(f"“{MARKUP}”")
    easel.finish_all()

    more = stage.get_by_text("More", exact=True)
    await enter_on(page, more)
    await enter_on(page, button(stage, "Details"))
    await expect(dialog).to_contain_text(f"Prompt: {MARKUP}")
    assert await page.locator("b, img[src=x]").count() == 0
    await page.keyboard.press("Escape")
    await expect(more).to_be_focused()

    await page.keyboard.press("ArrowDown")
    await enter_on(page, button(stage, "Edit further"))
    await page.keyboard.insert_text("A smile")
    await page.keyboard.press("Enter")
    await expect(stage.get_by_role("heading")).to_have_text("“A smile”")
    (further,) = easel.finish_all()
    assert further.request.start

    await enter_on(page, more)
    await enter_on(page, button(stage, "Delete"))
    await enter_on(page, button(dialog, "Delete"))
    await expect(page.locator("#works li")).to_have_count(1)
    await expect(stage.get_by_role("heading")).to_be_focused()


async def test_one_click_makes_a_first_picture_and_more_come_by_drop_paste_and_options(page, easel, storage):
    form, stage = page.get_by_role("tabpanel"), page.locator("#stage")
    await page.get_by_role("button", name="Repaint this lake").click()
    await expect(stage).to_contain_text("#1")
    (first,) = easel.finish_all()
    assert first.request.style == Stylize.example
    assert inspect_picture(storage.files.get(first.request.photo)).width == 960

    red, blue = [*picture_bytes("red")], [*picture_bytes("blue")]
    await page.evaluate(GIVE_FILES, ["drop", [["mine.png", red]]])
    await expect(form.locator(".name")).to_have_text(["mine.png"])  # in place of the lake, and the style stays
    await page.evaluate(GIVE_FILES, ["drop", [["red.png", red], ["notes.txt", [*b"not a picture"]]]])
    await button(form, "Stylize").click()
    await expect(form.get_by_role("alert")).to_contain_text("Painting (notes.txt): That file")

    await button(form, "Remove the painting").click()
    await page.evaluate(GIVE_FILES, ["paste", [["blue.png", blue]]])
    await form.get_by_label("Strength", exact=True).press("ArrowRight")
    await form.get_by_label("Draft").check()
    await form.get_by_label("Seed").fill("7")
    rare = next(each for each in Stylize.options() if (each.reach, each.kind) == (Reach.ADVANCED, Kind.INTEGER))
    await expect(form.get_by_label(rare.label, exact=True)).to_be_hidden()
    await form.get_by_text("Advanced", exact=True).click()
    await form.get_by_label(rare.label, exact=True).fill(str(rare.maximum))
    await button(form, "Stylize").click()
    await expect(stage).to_contain_text("#2")
    second = easel.claim().job.request
    assert [[*storage.files.get(key)] for key in (second.photo, second.painting)] == [red, blue]
    assert (second.style, second.strength, second.quality, second.seed) == (None, 1.05, "draft", 7)
    assert getattr(second, rare.name) == rare.maximum


async def test_the_page_outlives_a_restart_and_reaches_the_other_commands(page, studio, easel, monkeypatch):
    monkeypatch.setattr(routes, "JOBS_PER_PAGE", 2)
    works, dialog, menus = page.locator("#works li"), page.get_by_role("dialog"), page.get_by_role("navigation")
    await studio.send("edit", prompt="A smile")
    await studio.send("face", prompt="A sailor")
    await studio.send("style save", title="Teal", painting=Picture(picture_bytes()))
    await studio.stop()
    await expect(page.get_by_text("Atelier has stopped")).to_be_visible()
    easel.finish_all()
    await studio.start()
    await expect(works.locator("img")).to_have_count(2)
    await expect(works.locator("img").first).to_have_js_property("naturalWidth", 24)  # the easel's thumbnail
    await expect(page.locator(".swatches label", has_text="Teal").locator("img")).to_be_visible()
    await button(page, "Show earlier work").click()
    await expect(works).to_have_text([re.compile("#3"), re.compile("#2"), re.compile("#1")])

    await button(menus, "Help").click()
    await expect(dialog).not_to_contain_text("moderate block")
    await dialog.get_by_role("button", name="moderate limits").click()
    await dialog.get_by_label("Jobs at once").fill("5")
    await dialog.get_by_label("Standard filter").select_option("no")
    await button(dialog, "Send").click()
    await expect(dialog).to_contain_text(re.compile("5 at once.*Standard filter: off"))
    await button(dialog, "Close").click()

    await menus.get_by_text("Jobs", exact=True).click()
    await menus.get_by_role("button", name="Forget").click()
    await button(dialog, "Erase everything").click()
    await expect(page.get_by_role("heading", name="The walls are bare.")).to_be_visible()
    await expect(page.get_by_role("radio", name="Teal")).to_have_count(0)
