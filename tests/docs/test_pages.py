"""The manual's links lead somewhere, and the commands and options that it mentions exist."""

import os
import re

import pytest
from docs.manual import PAGES, ROOT, anchors, blocks, find, tokens


def links(page):
    for token in tokens(page):
        target = token.attrGet("href") or token.attrGet("src")
        if target and "://" not in target:
            path, _, anchor = target.partition("#")
            yield os.path.normpath(f"{page}/../{path}") if path else page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert (ROOT / path).exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {path for path, _ in links("README.md")} == {"README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_options_exist(page):
    for token in tokens(page):
        if token.type == "code_inline" and token.content.startswith("v2v "):
            command, words = find(token.content.split()[1:])
            if hasattr(command, "commands"):
                assert not words or not words[0].isalpha() or words[0].isupper(), token.content
            elif not command.context_settings.get("ignore_unknown_options"):
                known = {name for one in command.params for name in one.opts + one.secondary_opts}
                used = set(re.findall(r"--[a-z][a-z-]*", token.content))
                assert used <= known | {"--help"}, token.content


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_in_a_plain_block(page):
    assert not any(re.search(r"^(\$ )?v2v ", one.content, re.M) for one in blocks(page, ""))
