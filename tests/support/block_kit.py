"""Block Kit's documented limits, and what a reader sees of a message."""

import re
from xml.sax.saxutils import unescape

MOST_ITEMS = {("actions", "elements"): 25, ("context", "elements"): 10, ("static_select", "options"): 100}
LONGEST = {"action_id": 255, "block_id": 255, "callback_id": 255, "private_metadata": 3000}
LONGEST_LABELS = {"title": 24, "submit": 24, "close": 24, "label": 2000, "hint": 2000, "placeholder": 150, "text": 75}


def parts(node):
    """Every object in a tree of blocks, parents first."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from parts(child)


def faults(surface):
    """What Slack would refuse in a message or a modal."""
    is_modal = surface.get("type") == "modal"
    if not 0 < len(surface["blocks"]) <= (100 if is_modal else 50):
        yield "the number of blocks"
    if len(surface.get("text", "")) > 4000:
        yield "the length of text"
    for part in parts(surface if is_modal else surface["blocks"]):
        kind = part.get("type")
        yield from (f"{field} is null" for field, value in part.items() if value is None)
        yield from (f"the length of {field}" for field, most in LONGEST.items() if len(part.get(field, "")) > most)
        for field, most in LONGEST_LABELS.items():
            if isinstance(part.get(field), dict) and len(part[field]["text"]) > most:
                yield f"the length of {field}"
        for field in ("elements", "options"):
            if field in part and not 0 < len(part[field]) <= MOST_ITEMS.get((kind, field), len(part[field])):
                yield f"the number of {field} in {kind}"
        if kind in ("text", "plain_text", "mrkdwn") and not part["text"]:
            yield "empty text"
        if kind in ("plain_text", "mrkdwn") and len(part["text"]) > 3000:
            yield f"the length of {kind}"
        if len(part.get("value", "")) > (2000 if kind == "button" else 150):
            yield "the length of value"
        if kind == "actions" and len({each["action_id"] for each in part["elements"]}) < len(part["elements"]):
            yield "a repeated action_id"
        if "initial_option" in part and part["initial_option"] not in part["options"]:
            yield "an initial option that is not offered"
        if kind == "plain_text_input" and part.get("max_length", 0) > 3000:
            yield "max_length"
        if kind == "number_input" and not all(isinstance(part.get(f"{end}_value", ""), str) for end in ("min", "max")):
            yield "a number's limits must be strings"
        if kind == "file_input" and not (is_modal and 1 <= part.get("max_files", 10) <= 10):
            yield "file_input"


def reading(message, names):
    """The words on screen. `names` gives the name of each member's and channel's id."""

    def words(part):
        match part.get("type"):
            case "text" | "link":
                return part["text"]
            case "user":
                return f"@{names.get(part['user_id'], part['user_id'])}"
            case "channel":
                return f"#{names.get(part['channel_id'], part['channel_id'])}"
            case "date":
                return part["fallback"]
            case "context":
                return " ".join(element["text"] for element in part["elements"])
        return ""

    if not message.get("blocks"):
        return unescape(message.get("text", ""))
    return "\n".join(filter(None, ("".join(map(words, parts(block))) for block in message["blocks"])))


def mentioned(message):
    """The ids that a message would notify, with "everyone" for a broadcast."""
    tree = list(parts(message.get("blocks", [])))
    markup = " ".join([message.get("text", ""), *(part["text"] for part in tree if part.get("type") == "mrkdwn")])
    found = {*re.findall(r"<@(\w+)", markup), *(part["user_id"] for part in tree if part.get("type") == "user")}
    is_broadcast = "<!" in markup or any(part.get("type") == "broadcast" for part in tree)
    return found | ({"everyone"} if is_broadcast else set())


def controls(message):
    """The action that Slack sends for each button and menu entry, by label."""
    found = {}
    for part in parts(message.get("blocks", [])):
        if part.get("type") == "button":
            found[part["text"]["text"]] = part
        elif part.get("type") == "static_select":
            for option in part["options"]:
                chosen = {"type": "static_select", "action_id": part["action_id"], "selected_option": option}
                found[option["text"]["text"]] = chosen
    return found
