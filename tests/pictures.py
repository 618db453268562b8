"""The manual's pictures: the console as SVG, and the web board as PNG."""

import asyncio
import io
import os
import re
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.segment import Segments

from supervisor.console.app import FleetApp
from supervisor.demo import sample_data
from supervisor.host import browser
from tests.support.web import Served
from tests.support.world import World

FOLDER = Path(__file__).parents[1] / "docs/pictures"
PICTURES = {"focus": (132, 34), "control": (120, 36), "matrix": (140, 24), "river": (140, 26), "pool": (120, 34)}
FONTS = "Menlo, Consolas, DejaVu Sans Mono, monospace"


async def draw(home, view, size):
    app = FleetApp(home, None, view, demo=True)
    async with app.run_test(size=size) as pilot:
        await app.settled(pilot)
        paper = Console(width=size[0], file=io.StringIO(), record=True, force_terminal=True, color_system="truecolor")
        for strip in app.strips():
            paper.print(Segments(strip.simplify(), new_lines=False))
            paper.line()
    svg = paper.export_svg(title=f"rig console --demo --view {view}", unique_id="t")
    # With the reader's own fonts, so that looking at it fetches nothing.
    svg = re.sub(r"(?s)@font-face.*?}|<!--.*?-->", "", svg).replace("Fira Code, monospace", FONTS)
    (FOLDER / f"{view}.svg").write_text(re.sub(r"\n\s+", "\n", svg))


def draw_board(home):
    with closing(World()) as world, sync_playwright() as playwright:
        world.state = home.root
        world.env["RIG_HOME"] = str(home.root)
        chromium = playwright.chromium.launch(executable_path=browser.program(os.environ))
        with Served(world) as served, chromium.new_page(viewport={"width": 1200, "height": 954}) as page:
            page.context.add_cookies([{"name": "rig_hidden", "value": "docs", "url": served.url}])
            page.goto(served.link())
            page.wait_for_selector("[data-link=live] .file")
            page.screenshot(path=FOLDER / "board.png")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with sample_data.fleet() as home:
        for view, size in PICTURES.items():
            asyncio.run(draw(home, view, size))
        draw_board(home)
