"""What is asked, in order. A value that ends in .jpg is a picture from `inputs`."""

from dataclasses import dataclass, field

SAD, SAILOR = "A really sad face", "an old sailor with a white beard"
UNMAPPED = "curly hair"
"""No mapper ships for it, so it is optimised."""


@dataclass(frozen=True)
class Step:
    label: str
    action: str
    """A command, or the label of a button on the message of the earlier step `on`."""
    values: dict = field(default_factory=dict)
    on: Step | None = None
    by: str = "ann"
    needs_others: bool = False
    """The studio has one member, and leaves these out."""
    is_advanced: bool = False
    """Discord and Slack leave these out."""

    @property
    def is_large(self):
        return "12 MP" in self.label


def command(name, detail="", *, by="ann", needs_others=False, is_advanced=False, **values):
    return Step(f"`{name}`{detail and ', '}{detail}", name, values, None, by, needs_others, is_advanced)


def button(label, on, detail="", *, by="ann", needs_others=False, **values):
    return Step(f"{label}{detail and ', '}{detail}", label, values, on, by, needs_others)


STYLIZE = command("stylize", "512 px", photo="photo.jpg", painting="painting.jpg", size=512)
LARGE_PAIR = {"photo": "large-photo.jpg", "painting": "large-painting.jpg"}
LARGE_STYLIZE = command("stylize", "512 px draft from two of 12 MP", **LARGE_PAIR, size=512, quality="draft")
SKETCH = command("stylize", "192 px draft, saved style", photo="photo.jpg", style="cells", size=192, quality="draft")
MAPPED = command("edit", "mapper", prompt=SAD)
OPTIMISED = command("edit", "optimised", prompt=UNMAPPED)
DIRECTED = command("edit", "global direction", prompt=UNMAPPED, method="direction", is_advanced=True)
SLID = command("edit", "slider", age=1.0)
PHOTO = command("edit", "photo", prompt=SAD, photo="portrait.jpg")
LARGE_PHOTO = command("edit", "12 MP photo", prompt=SAD, photo="large-portrait.jpg")
FACE = command("face", prompt=SAILOR)
MORPH = command("morph", first="1", second="2")
PRIVATE = command("edit", "private slider", smile=1.0, private=True, needs_others=True)
HISTORY, FORGET = command("history"), command("forget")

LOCAL = [STYLIZE, LARGE_STYLIZE, MAPPED, OPTIMISED, DIRECTED, SLID, PHOTO, LARGE_PHOTO, FACE, MORPH]
CHAT = [
    command("style save", "12 MP", title="cells", painting="large-painting.jpg"),
    command("style list"),
    command("style feature", style="cells", by="mod"),
    *(STYLIZE, LARGE_STYLIZE, SKETCH),
    *(button(label, SKETCH, "on that") for label in ("Again", "Stronger", "Subtler", "Swap", "Larger", "Best quality")),
    command("gallery"),
    MAPPED,
    button("Edit further", MAPPED, "optimised", prompt=UNMAPPED),
    button("Video", MAPPED),
    *(DIRECTED, SLID, PRIVATE, PHOTO, LARGE_PHOTO),
    button("Video", LARGE_PHOTO, "12 MP photo"),
    *(FACE, MORPH),
    *(command("help"), command("queue"), HISTORY),
    button("Show", HISTORY),
    button("Details", MAPPED),
    button("Share", PRIVATE, needs_others=True),
    command("moderate reports", channel="mods", by="mod", needs_others=True),
    button("Report", MAPPED, by="bob", needs_others=True),
    button("Delete", SLID),
    command("style delete", style="cells"),
    command("moderate show", by="mod"),
    command("moderate limits", jobs_per_day=100, by="mod"),
    command("moderate words", words="zombie", by="mod"),
    command("moderate channel", channel="art", by="mod", needs_others=True),
    *(command(f"moderate {name}", member="cat", by="mod", needs_others=True) for name in ("block", "unblock")),
    *(command(f"moderate {name}", by="mod") for name in ("pause", "resume")),
]

PRINT = command("stylize", photo="photo.jpg", painting="painting.jpg", size=2048, quality="best")
BEHIND_PRINT = command("edit", "mapper, behind another member's 2048 px job", prompt=SAD, by="bob", needs_others=True)
DURING_PRINT = [BEHIND_PRINT, button("Cancel", PRINT), command("cancel")]
CLOSING = [FORGET, button("Erase everything", FORGET)]
