"""Writes docs/commands.md and docs/config.md from the code."""

from pathlib import Path

from docs.tools.commands import commands_page
from docs.tools.config import config_page

PAGES = {"commands.md": commands_page, "config.md": config_page}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (Path(__file__).parents[1] / name).write_text(write(), encoding="utf-8")
