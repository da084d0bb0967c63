"""What all commands share, and what those that become jobs add."""

import difflib
import secrets
from collections.abc import Mapping
from functools import cache
from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from atelier_core.commands.options import Kind, Option, Reach
from atelier_core.errors import RefusalError

MAX_SEED = 2**31 - 1


class Command(BaseModel):
    """A subclass's docstring is its help. A field with a description is an option; Atelier fills in the others."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    """One word, or a group's word and its own."""
    example: ClassVar[str] = ""
    """What might follow the name."""
    free_text: ClassVar[str | None] = None
    """The option that takes words typed straight after the name."""
    for_moderators: ClassVar[bool] = False
    needs_faces: ClassVar[bool] = False

    @classmethod
    def summary(cls) -> str:
        return cls.__doc__ or ""

    @classmethod
    @cache
    def options(cls) -> tuple[Option, ...]:
        """Its own options in the order written, and then those that it inherits."""
        names = dict.fromkeys(name for base in cls.__mro__ for name in getattr(base, "__annotations__", ()))
        fields = [(name, cls.model_fields[name]) for name in names if name in cls.model_fields]
        return tuple(Option.from_field(name, field) for name, field in fields if field.description)

    @classmethod
    def chat_options(cls) -> tuple[Option, ...]:
        return tuple(option for option in cls.options() if option.reach is not Reach.ADVANCED)

    @classmethod
    def parse(cls, values: Mapping[str, object], offered: tuple[Option, ...] | None = None) -> Self:
        """Check what a person gave, typed or as text. An empty value counts as left out."""
        options = {option.name: option for option in (cls.options() if offered is None else offered)}
        for unknown in values.keys() - options.keys():
            near = difflib.get_close_matches(unknown, options, n=1)
            hint = f"did you mean {near[0]}?" if near else f"it takes {', '.join(options) or 'none'}."
            raise RefusalError(f"{cls.name.capitalize()} has no option called “{unknown[:40]}” here; {hint}")
        tidied = {name: options[name].tidy(value) for name, value in values.items()}
        try:
            return cls.model_validate({name: value for name, value in tidied.items() if value not in (None, "")})
        except ValidationError as error:
            problem = error.errors()[0]
            option = options[str(problem["loc"][0])]
            if problem["type"] == "missing":
                raise RefusalError(f"{option.label} is missing: {option.help[0].lower()}{option.help[1:]}.") from None
            raise RefusalError(f"{option.label} must be {option.accepts}.") from None

    def changed(self, **values: object) -> Self:
        return self.model_copy(update=values)


class Request(Command):
    """A command that becomes a job.

    Pictures and earlier states are held as references: paths on the command line, file keys in the queue.
    """

    stored_fields: ClassVar[tuple[str, ...]] = ()
    """The fields, other than picture options, that hold a reference."""

    @property
    def effort(self) -> float:
        """The work relative to a default request of this command, for estimating waits."""
        return 1.0

    @property
    def is_private(self) -> bool:
        return False

    def references(self) -> set[str]:
        names = [option.name for option in self.options() if option.kind is Kind.PICTURE] + list(self.stored_fields)
        return {reference for name in names if (reference := getattr(self, name))}

    def seeded(self) -> Self:
        """The request with nothing left to chance, so that its result can be made again."""
        return self


class Artwork(Request):
    """A request whose result is the member's own work."""

    private: Annotated[bool, Field(description="Send the result to you alone"), Reach.CHANNELS] = False

    @property
    def is_private(self) -> bool:
        return self.private


class SeededArtwork(Artwork):
    seed: Annotated[
        int | None, Field(ge=0, le=MAX_SEED, description="The same seed gives the same picture; random if left out")
    ] = None

    def seeded(self) -> Self:
        # Six digits are easy to copy from a message.
        return self if self.seed is not None else self.changed(seed=secrets.randbelow(1_000_000))
