"""With the real Chromium."""

import os
import shutil
from pathlib import Path

import pytest

from supervisor.host import browser

LONG = "Some words that go on for rather longer than the room that they have been given"
SOUND = f"""<!doctype html><meta charset=utf-8><h1 style="line-height:1;overflow:hidden">A <b>jaggy</b> title</h1>
<p>{LONG} {LONG}</p>
<p style="width:90px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis">{LONG}</p>
<pre style="overflow:auto">{LONG * 4}</pre><div style="height:40px;overflow:auto">{LONG * 30}</div><p>After</p>
<span style="position:absolute;width:1px;height:1px;overflow:hidden">{LONG}</span><p hidden>{LONG}</p>
<details><summary>More</summary>{LONG}</details>
<div style="position:relative"><p style="margin:0">Under</p>
<p style="position:absolute;top:0;margin:0;background:#fff">A menu</p></div>"""
FAULTY = {
    "phone: the page is": '<div style="width:600px">Wide</div>',
    "is cut off": f'<p style="width:90px;overflow:hidden;white-space:nowrap">{LONG}</p>',
    '"Late" overlaps "Other"': '<p style="margin:2000px 0 0">Late</p><p style="margin:-18px 0 0">Other</p>',
    "console error: nonesuch is not defined": "<script>nonesuch()</script>",
    "404": '<img src="gone.png">',
}


@pytest.fixture
def chromium(world):
    program = shutil.which("chromium")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    world.install("chromium", program)


@pytest.mark.slow
def test_each_kind_of_fault_is_found_and_a_sound_page_has_none(world, chromium):
    (world.repo / "sound.html").write_text(SOUND)
    (world.repo / "faulty.html").write_text("<!doctype html>" + "".join(FAULTY.values()))
    with browser.serving(world.repo) as url:
        sound, faulty = (browser.render(f"{url}/{name}.html", world.root, world.env) for name in ("sound", "faulty"))
    assert [shot.faults for shot in sound] == [[]] * 3
    found = "\n".join(f"{shot.size}: {fault}" for shot in faulty for fault in shot.faults)
    assert [text for text in FAULTY if text not in found] == []
    assert "desktop: the page is" not in found


@pytest.mark.slow
def test_a_rig_can_require_it_and_the_pictures_are_of_the_commit(world, chromium):
    builder, reviewer = world.up(land={"visual": ["*.html"]})
    row = world.create()
    builder.build(row, "site/a-page.html", FAULTY["phone: the page is"])
    reviewer.holds(row, "review")
    assert "rig proof visual" in reviewer.sh("rig approve --summary x", status=1)
    assert "scrolls sideways" in reviewer.sh(
        f"echo fine >site/a-page.html; rig proof visual {row} site/a-page.html", status=1
    )
    reviewer.sh("! rig approve --summary x; rig reject --reason defect --summary Wide")
    builder.build(row, "site/a-page.html", "<p>Fine</p>")
    assert "There is no" in world.refusal("proof", "visual", row, "nope.html")
    assert "could not be rendered" in world.refusal("proof", "visual", row, "http://127.0.0.1:9/")
    pictures = [Path(name).read_bytes() for name in world.json("proof", "visual", row, "site/a-page.html")["files"]]
    assert [int.from_bytes(picture[16:20]) for picture in pictures] == [1280, 768, 375]
    reviewer.approve(row)
    world.row_becomes(row, state="done")


@pytest.mark.slow
def test_without_a_browser_the_human_must_look(world):
    for name in browser.PROGRAMS:
        world.install(name, None)
    builder, reviewer = world.up(land={"visual": ["*.html"]})
    row = world.create()
    builder.build(row, "index.html")
    reviewer.approve(row)
    ask = world.ask("approval")
    assert "the human must look" in ask["text"]
    assert "the human must look" in world.rig("gate", row, status=1).stdout
    world.rig("answer", ask["id"], "approve")
    world.row_becomes(row, state="done")
