import re
import shlex
from pathlib import Path

import pytest

from atelier.cli.parser import build_parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_command_reference_is_up_to_date():
    from docs.make_commands import PAGE, page

    assert PAGE.read_text("utf-8") == page(), "run python docs/make_commands.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_line_in_the_manual_parses():
    blocks = [block for page in PAGES for block in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)]
    lines = re.findall(r"(?:^ *|&& |bin/)atelier ([^&\n]*)", "".join(blocks), re.MULTILINE)
    assert len(lines) > 20
    parser = build_parser()
    for line in lines:
        parser.parse_args(shlex.split(line, comments=True))


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
