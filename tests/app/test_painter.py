from dataclasses import fields
from typing import get_args, get_type_hints

import pytest

from atelier_core.commands.faces import Edit, Face
from atelier_core.commands.options import Kind
from atelier_core.commands.stylize import Stylize
from atelier_engine.faces.options import DrawOptions, EditOptions
from atelier_engine.style.options import StylizeOptions

NOT_FOR_THE_ENGINES_OPTIONS = {"private", "style", "weights", "face"}


@pytest.mark.parametrize(("command", "options"), [(Stylize, StylizeOptions), (Edit, EditOptions), (Face, DrawOptions)])
def test_a_command_and_its_engine_agree_on_every_option(command, options):
    offered = {option.name: option for option in command.options() if option.kind is not Kind.PICTURE}
    assert offered.keys() - NOT_FOR_THE_ENGINES_OPTIONS == {field.name for field in fields(options)}
    for field in fields(options):
        option = offered[field.name]
        if field.name != "seed" and not option.required:
            assert option.default == field.default, field.name
        if option.choices:
            assert option.choices == get_args(get_type_hints(options)[field.name])
