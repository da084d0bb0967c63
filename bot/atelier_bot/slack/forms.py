"""Modals, made from a command's options, and the values that come back from them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from atelier_bot.slack.blocks import choice, plain, small_print
from atelier_bot.slack.workspace import Json
from atelier_core.commands.options import Kind, Option, Scalar, as_typed

FORM = "form"
SWITCH_COMMAND = "switch"
TITLE_LENGTH, INPUT_LENGTH, MENU_LENGTH = 24, 3000, 100
ONE_LINE_LENGTH = 200


@dataclass(frozen=True)
class Posted:
    """A picture from someone's message, which fills an option before the form opens."""

    option: str
    file: str
    name: str


@dataclass(frozen=True)
class Memo:
    """All that a submission needs and Slack does not send with it. It rides in the modal, and so outlasts a restart."""

    channel: str
    thread: str | None
    response_url: str | None
    command: str = ""
    button: str = ""
    posted: Posted | None = None

    @classmethod
    def of(cls, view: Json) -> Self:
        fields = json.loads(view["private_metadata"])
        return cls(**{**fields, "posted": fields["posted"] and Posted(**fields["posted"])})


def modal(
    title: str,
    options: Sequence[Option],
    memo: Memo,
    *,
    initial: Mapping[str, Scalar],
    styles: Sequence[str] = (),
    other_commands: Sequence[str] = (),
) -> Json:
    blocks = [small_print(f"{memo.posted.option.capitalize()}: {memo.posted.name}")] if memo.posted else []
    if other_commands:
        switches = [
            {"type": "button", "action_id": f"{SWITCH_COMMAND}:{name}", **choice(f"{name.capitalize()} instead", name)}
            for name in other_commands
        ]
        blocks.append({"type": "actions", "elements": switches})
    blocks.extend(
        {
            "type": "input",
            "block_id": option.name,
            "label": plain(option.label),
            "hint": plain(option.explanation),
            "optional": not option.required,
            "element": {"action_id": option.name, **_element(option, initial.get(option.name), styles)},
        }
        for option in options
    )
    return {
        "type": "modal",
        "callback_id": FORM,
        "title": plain(title, TITLE_LENGTH),
        "submit": plain("Send"),
        "close": plain("Cancel"),
        "private_metadata": json.dumps(asdict(memo)),
        "blocks": blocks,
    }


def answers(view: Json) -> tuple[dict[str, Scalar | None], dict[str, Json]]:
    """A submitted form's values, and its files, by option."""
    values: dict[str, Scalar | None] = {}
    files = {}
    for name, block in view["state"]["values"].items():
        state = block.get(name, {})
        match state.get("type"):
            case "file_input":
                if state.get("files"):
                    files[name] = state["files"][0]
            case "checkboxes":
                values[name] = bool(state.get("selected_options"))
            case "static_select":
                values[name] = (state.get("selected_option") or {}).get("value")
            case str():
                values[name] = state.get("value") or state.get("selected_user") or state.get("selected_conversation")
    return values, files


def _element(option: Option, initial: Scalar | None, styles: Sequence[str]) -> Json:
    shown = None if initial is None else str(initial)
    element: Json
    match option.kind:
        case Kind.PICTURE:
            element = {"type": "file_input", "max_files": 1}
        case Kind.TEXT:
            length = min(option.max_length or INPUT_LENGTH, INPUT_LENGTH)
            is_long = length > ONE_LINE_LENGTH
            element = {"type": "plain_text_input", "max_length": length, "multiline": is_long, "initial_value": shown}
        case Kind.INTEGER | Kind.NUMBER:
            element = {
                "type": "number_input",
                "is_decimal_allowed": option.kind is Kind.NUMBER,
                "min_value": None if option.minimum is None else as_typed(option.minimum),
                "max_value": None if option.maximum is None else as_typed(option.maximum),
                "initial_value": shown,
            }
        case Kind.SWITCH if option.default is not None:
            box, is_on = choice("Yes", "yes"), option.default if initial is None else initial
            element = {"type": "checkboxes", "options": [box], "initial_options": [box] if is_on else None}
        case Kind.SWITCH:  # a box could not be left unanswered
            element = _select(("yes", "no"), None if initial is None else as_typed(initial))
        case Kind.CHOICE:
            element = _select(option.choices, shown)
        case Kind.STYLE:
            element = _select(styles, shown)
        case Kind.MEMBER:
            element = {"type": "users_select", "initial_user": shown}
        case Kind.CHANNEL:
            channels = {"include": ["public", "private"]}
            element = {"type": "conversations_select", "filter": channels, "initial_conversation": shown}
    return {field: value for field, value in element.items() if value is not None}


def _select(words: Sequence[str], chosen: str | None) -> Json:
    """Slack refuses a first choice that is not on the menu, so a word that was typed joins it."""
    options = [choice(word, word) for word in dict.fromkeys([*filter(None, [chosen]), *words])]
    return {"type": "static_select", "options": options[:MENU_LENGTH], "initial_option": options[0] if chosen else None}
