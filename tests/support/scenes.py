"""Steps that many conversation tests share."""

from tests.support.chat import Picture
from tests.support.easel import picture_bytes

PHOTO = Picture(picture_bytes("teal"), "harbour.png")
PAINTING = Picture(picture_bytes("gold"), "sunflowers.png")


def result_of(job):
    """A check for `Chat.until`."""
    return lambda seen: "Details" in seen.buttons and f"#{job.id} " in seen.text


async def finish(chat, easel, **where):
    """Finish the one waiting job, and return it with its result's message."""
    (job,) = easel.finish_all()
    return job, await chat.until(result_of(job), **where)


async def edited(chat, easel, prompt="A really sad face", **values):
    await chat.send("edit", prompt=prompt, **values)
    return await finish(chat, easel, **{name: values[name] for name in ("at", "community") if name in values})


async def stylized(chat, easel, **values):
    await chat.send("stylize", **{"photo": PHOTO, "painting": PAINTING} | values)
    return await finish(chat, easel)
