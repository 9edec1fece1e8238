"""What the manual points to exists: its links, its commands' options and its configs."""

import argparse
import importlib
import re
from pathlib import Path

import pytest

from focus_mm.cli import COMMANDS
from focus_mm.engine.config.components import registered_types
from focus_mm.engine.config.files import CONFIG_ROOT

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding='utf-8')
    for pattern in ('*.md', 'docs/**/*.md', 'configs/*/README.md')
    for page in sorted(ROOT.glob(pattern))
}
MANUAL = '\n'.join(text for page, text in PAGES.items() if page != 'CHANGELOG.md')
OPTION = r'(?<![\w-])--[a-z][a-z-]*'
CONFIG = r'(?<![\w>}])[a-z][a-z\d_]+_(?:vit[bs]1\d|r\d\d)_\w*[a-z\d]\b'


def options_of(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f'focus_mm.cli.{command.replace("-", "_")}').add_arguments(parser)
    return set(re.findall(OPTION, parser.format_help()))


OPTIONS = {command: options_of(command) for command in COMMANDS}


def anchors_of(text):
    """Return those that GitHub makes of the headings."""
    headings = re.findall(r'(?m)^#+ (.+)', re.sub(r'(?s)```.*?```', '', text))
    return {re.sub(r'[^\w -]', '', heading).lower().replace(' ', '-') for heading in headings}


@pytest.mark.parametrize('page', PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r'\]\((?!https?:)([^)#]*)#?([^)]*)\)', PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target.read_text(encoding='utf-8')), anchor


def test_the_commands_that_are_shown_take_their_options():
    shown = re.findall(r'(?m)(?:^|`)focus-mm ([a-z-]+)([^`#\n]*)', MANUAL.replace('\\\n', ' '))
    assert len(shown) > 40
    for command, rest in shown:
        if command in COMMANDS or '--' in rest:
            assert set(re.findall(OPTION, rest)) <= OPTIONS[command], (command, rest)


def test_the_reference_names_every_option_and_no_other():
    reference = '\n'.join(text for page, text in PAGES.items() if 'docs/reference/' in page)
    named = {each for span in re.findall(r'`(--[^`]*)`', reference) for each in span.split()}
    offered = set().union(*OPTIONS.values())
    assert {each for each in named if each.startswith('--')} <= offered
    assert offered <= {*re.findall(OPTION, reference)}


def test_the_configs_and_parts_that_are_named_exist():
    shipped = {file.stem for file in CONFIG_ROOT.rglob('*.py')}
    configs = set(re.findall(CONFIG, MANUAL))
    assert len(configs) > 10
    assert not configs - shipped
    assert not set(re.findall(r'type=\'?(focus_mm\.\w+)', MANUAL)) - {
        *registered_types(),
        'focus_mm.MeanPatchNeck',
        'focus_mm.SupConHead',
    }
