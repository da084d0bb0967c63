"""A command's options, read from its pydantic fields in a form that any interface can draw."""

from dataclasses import dataclass
from enum import StrEnum
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

type Scalar = str | int | float | bool


class Kind(StrEnum):
    """The first five follow from a field's type. The others are strings, marked with `Annotated`."""

    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    SWITCH = "switch"
    CHOICE = "choice"
    PICTURE = "picture"
    STYLE = "style"
    MEMBER = "member"
    CHANNEL = "channel"


class Reach(StrEnum):
    """Where an option is offered."""

    EVERYWHERE = "everywhere"
    ADVANCED = "advanced"  # the command line, the Python API and the studio, so that a chat form stays short
    CHANNELS = "channels"  # it means nothing to someone working alone


ADVANCED = Reach.ADVANCED
SCALAR_KINDS = {str: Kind.TEXT, int: Kind.INTEGER, float: Kind.NUMBER, bool: Kind.SWITCH}


@dataclass(frozen=True)
class Option:
    name: str
    kind: Kind
    help: str
    """At most 100 characters, which is Discord's limit."""
    reach: Reach
    required: bool
    default: Scalar | None
    minimum: float | None
    maximum: float | None
    max_length: int | None
    choices: tuple[str, ...]

    @classmethod
    def from_field(cls, name: str, field: FieldInfo) -> Option:
        def marked(marker: type) -> Any:
            return next((item for item in field.metadata if isinstance(item, marker)), None)

        def bound(attribute: str) -> Any:
            return next((getattr(item, attribute) for item in field.metadata if hasattr(item, attribute)), None)

        scalar: Any = field.annotation
        if get_origin(scalar) is Union:
            (scalar,) = (member for member in get_args(scalar) if member is not NoneType)
        choices = get_args(scalar) if get_origin(scalar) is Literal else ()
        return cls(
            name=name,
            kind=marked(Kind) or (Kind.CHOICE if choices else SCALAR_KINDS[scalar]),
            help=field.description or "",
            reach=marked(Reach) or Reach.EVERYWHERE,
            required=field.is_required(),
            default=None if field.is_required() else field.default,
            minimum=bound("ge"),
            maximum=bound("le"),
            max_length=bound("max_length"),
            choices=choices,
        )

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def accepts(self) -> str:
        """What the option takes, in words that follow "must be"."""
        match self.kind:
            case Kind.INTEGER:
                return f"a whole number from {self.minimum} to {self.maximum}"
            case Kind.NUMBER:
                return f"a number from {self.minimum:g} to {self.maximum:g}"
            case Kind.SWITCH:
                return "yes or no"
            case Kind.CHOICE:
                return f"{', '.join(self.choices[:-1])} or {self.choices[-1]}"
            case Kind.TEXT | Kind.STYLE:
                return f"text of at most {self.max_length:,} characters"
            case _:
                return f"a {self.kind}"

    @property
    def explanation(self) -> str:
        """The help, with the range and the default."""
        remarks = [self.accepts] if self.kind in (Kind.INTEGER, Kind.NUMBER, Kind.CHOICE) else []
        if self.required:
            remarks.append("required")
        elif self.default not in (None, ""):
            remarks.append(f"{as_typed(self.default)} by default")
        return f"{self.help} ({'; '.join(remarks)})" if remarks else self.help

    def tidy(self, value: object) -> object:
        """Undo what typing adds: capitals on a choice, and stray spaces, line breaks and control codes in text."""
        if not isinstance(value, str) or self.kind is Kind.PICTURE:
            return value
        text = " ".join(value.translate(CONTROL_CODES).split())
        return text.lower() if self.kind in (Kind.CHOICE, Kind.STYLE) else text


def as_typed(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


# With the marks that reverse the text after them, and the half characters that no encoding can store.
CONTROL_CODES = dict.fromkeys(
    [*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000)], " "
)
