"""Drawing a message in Block Kit.

The words go in rich text and plain text objects, which Slack never reads as markup. Its mrkdwn has no way to escape
an asterisk or a backtick.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from xml.sax.saxutils import escape

from atelier_bot.messages import Bar, Bold, Button, Channel, Link, Member, Message, Moment, Span, Usage
from atelier_bot.slack.receipts import Receipt
from atelier_bot.slack.workspace import Json, Workspace
from atelier_bot.wording.phrases import shorten

PRESS = "press"
MORE = f"{PRESS}:more"
TEXT_LENGTH, LABEL_LENGTH, NOTIFICATION_LENGTH = 3000, 75, 300


def draw(message: Message, workspace: Workspace, names: Mapping[str, str]) -> Json:
    """The `text` and `blocks` of a message. A mention always pings, so the members in `names` are written out."""
    spans = [span for line in message.lines for span in ("\n", *line)][1:]
    elements = [_element(span, workspace, names) for span in spans if span != ""]
    blocks: list[Json] = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}]
    if message.footnote:
        blocks.append(small_print(message.footnote))
    if controls := [*map(_button, message.buttons), *_menu(message.more)]:
        blocks.append({"type": "actions", "elements": controls})
    return {"text": _notification(elements, message.notify), "blocks": blocks}


def plain(text: str, length: int = TEXT_LENGTH) -> Json:
    return {"type": "plain_text", "text": shorten(text, length), "emoji": False}


def small_print(text: str) -> Json:
    return {"type": "context", "elements": [plain(text)]}


def choice(label: str, value: str) -> Json:
    return {"text": plain(label, LABEL_LENGTH), "value": value}


def _element(span: Span, workspace: Workspace, names: Mapping[str, str]) -> Json:
    match span:
        case str() | Bar():
            return {"type": "text", "text": str(span)}
        case Bold(text):
            return {"type": "text", "text": text, "style": {"bold": True}}
        case Usage(command, rest):
            return {"type": "text", "text": f"{workspace.as_typed(command)} {rest}".strip(), "style": {"code": True}}
        case Member(id) if id in names:
            return {"type": "text", "text": f"@{names[id]}"}
        case Member(id):
            return {"type": "user", "user_id": id}
        case Channel(id):
            return {"type": "channel", "channel_id": id}
        case Link(text, receipt):
            return {"type": "link", "text": text, "url": Receipt.parse(receipt).permalink(workspace.url)}
        case Moment(timestamp):
            return {
                "type": "date",
                "timestamp": round(timestamp),
                "format": "{date_short_pretty} at {time}",
                "fallback": f"{datetime.fromtimestamp(timestamp, UTC):%d %b at %H:%M} UTC",
            }


def _notification(elements: list[Json], notify: str | None) -> str:
    """What a phone shows. Slack reads this one as markup."""
    words = "".join(element.get("text") or element.get("fallback", "") for element in elements)
    text = escape(shorten(words, NOTIFICATION_LENGTH))
    return f"<@{notify}> {text}" if notify else text


def _button(button: Button) -> Json:
    return {
        "type": "button",
        "action_id": f"{PRESS}:{button.id}",
        **choice(button.label, button.id),
        **({"style": "danger"} if button.danger else {}),
    }


def _menu(buttons: tuple[Button, ...]) -> list[Json]:
    """A select, because an overflow menu holds only five."""
    options = [choice(button.label, button.id) for button in buttons]
    menu = {"type": "static_select", "action_id": MORE, "placeholder": plain("More"), "options": options}
    return [menu] if options else []
