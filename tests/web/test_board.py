"""The board in the real Chromium, against the real server."""

import os
import re
import shutil
import struct
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from supervisor.host import browser, files, web
from supervisor.model.seats import DesiredState, SeatState
from supervisor.ops import asks, messages, proofs, rooms, rows
from supervisor.rules.mentions import Mention
from supervisor.views import dashboard
from supervisor.web.rendering import pieces
from tests.support.neighbour import add_neighbour
from tests.support.tls_proxy import tls_proxy
from tests.support.web import Served
from tests.support.world import PATIENCE, REVIEWER, Seat, kill, until

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
BUILDER = "dev-builder@shop"
FAULTS = Path(browser.__file__).with_name("layout.js").read_text()
THRIFTY = ["--disable-gpu", "--disable-software-rasterizer", "--disable-smooth-scrolling"]
PHONE = {"width": 390, "height": 700}
DESKTOP = {"width": 1000, "height": 500}
IS_AT_END = "box => box.scrollHeight - box.scrollTop - box.clientHeight < 2"
# For each line that it reads, it redraws the screen with its status on the last row.
STATUS_LINE = r"""
import os, sys
for line in sys.stdin:
    columns, rows = os.get_terminal_size()
    word = line.strip()
    print(f"\033[2J\033[Hgot {word}\033[999Hafter {word}: {columns}x{rows}\033[2H", end="", flush=True)
"""


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    """One for all the tests, since each costs a second of CPU."""
    program = shutil.which("chromium")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        home = tmp_path_factory.mktemp("browser")
        context = playwright.chromium.launch_persistent_context(
            home, executable_path=program, env={"PATH": "/usr/bin:/bin", "HOME": str(home)}, args=THRIFTY
        )
        context.set_default_timeout(PATIENCE * 1000)
        context.add_init_script("setInterval = () => {}")  # So that only the stream can bring an update.
        context.on("dialog", lambda dialog: dialog.accept())
        yield context
        context.close()


@pytest.fixture
def served(world):
    with Served(world) as served:
        yield served


@pytest.fixture
def page(window, served):
    """Signed in. Afterwards, nothing may have thrown, broken the security policy or gone to another host."""
    page = window.pages[0]
    wrong = []
    listeners = {
        "pageerror": lambda error: wrong.append(error),
        "console": lambda line: "Content Security Policy" in line.text and wrong.append(line.text),
        "request": lambda request: request.url.startswith(served.url) or wrong.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    window.clear_cookies()
    window.set_offline(False)
    page.set_viewport_size(DESKTOP)
    page.goto(served.link())
    page.wait_for_selector("[data-link=live]")
    yield page
    page.goto("about:blank")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert wrong == []


def png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", 3, 1, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(bytes(4))) + chunk(b"IEND", b"")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def test_a_row_is_added_approved_and_landed_and_all_that_agents_write_stays_text(page, desk, world, served):
    expect(page.get_by_text("No rigs yet")).to_be_visible()
    team = desk(land={"approval": True})
    button(page, "Add row to shop").press("Enter")
    page.keyboard.type(SCRIPT)
    page.get_by_label("Details").fill(f"Success: {SCRIPT}\nProblem: {'long' * 60}")
    page.get_by_label("Priority").select_option("urgent")
    page.get_by_label("Summary").press("Control+Enter")
    card = page.locator("#open-1")
    expect(page.locator("#stage-shop-build #open-1")).to_have_text(SCRIPT)
    expect(page.locator("select[name=priority]")).to_have_value("routine")
    assert team.row(1).priority == "urgent"

    card.focus()
    team.build(1, {"café ü.html": f"{SCRIPT}\n"})
    expect(page.locator("#stage-shop-review #open-1")).to_be_focused()
    attached = {"shot.png": png(), "page.html": SCRIPT.encode(), "fake.png": f"<svg>{SCRIPT}</svg>".encode()}
    for name, data in attached.items():
        (world.root / name).write_bytes(data)
    proof = proofs.add(team.human, 1, "look", True, SCRIPT, [str(world.root / name) for name in attached])
    team.approve(1)
    team.settle()
    rooms.say(team.acting(BUILDER), f"`{SCRIPT}` {SCRIPT}", None)
    asks.ask(team.acting(BUILDER), SCRIPT, [f'"> {SCRIPT}'])
    files.write(team.context.home.transcript(BUILDER), SCRIPT)

    shown = {
        "/rows/1": ["h1", "#contract", "#diff .added", "#timeline"],
        f"/seats/{BUILDER}": ["#terminal", ".ask button[value]"],
        "/rooms": [".post"],
        "/": [".ask .added", ".card"],
    }
    page.set_viewport_size(PHONE)
    for path, places in shown.items():
        page.goto(served.url + path)
        for place in places:
            expect(page.locator(place)).to_contain_text(SCRIPT)
        assert page.locator("main script, main [onerror]").count() == 0
        assert page.evaluate(FAULTS) == [], path

    kinds = [served.get(f"/rows/1/proofs/{proof['id']}/{n}").headers["content-type"] for n in (1, 2, 3)]
    assert kinds == ["image/png", *["text/plain; charset=utf-8"] * 2]
    absent = [f"/rows/1/proofs/{proof['id']}/{n}" for n in (0, 4)] + ["/rows/9", "/seats/nobody", "/rooms/nowhere"]
    assert {served.get(path).status for path in absent} == {404}
    assert served.get(f"/rows/1/proofs/{proof['id']}/1", token=False).status == 401
    assert served.get("/rows/1/diff?commit=--output").status == 422

    expect(page).to_have_title("(2) Board · rig")
    expect(page.locator(".ask").first).to_contain_text("café ü.html")
    assert "\\303" not in served.get("/rows/1/diff").text
    page.get_by_label("Your reason, if you reject").fill("only after the tests")
    button(page, "Approve").click()
    expect(page.locator("#answer-1 .refusal")).to_contain_text("no words may follow")
    page.get_by_label("Your reason, if you reject").clear()
    button(page, "Approve").click()
    expect(page.locator("h1")).to_have_text("1 thing needs you")
    assert team.store.asks.get(1).answer == "approve"
    team.settle()
    page.locator("#done-shop #open-1").click()
    page.locator(".shot").first.scroll_into_view_if_needed()
    expect(page.locator(".shot img").first).to_have_js_property("naturalWidth", 3)
    expect(page.locator("#journey")).to_contain_text("dev-reviewer")
    page.get_by_role("link", name="page.html").click()
    expect(page.locator("body")).to_have_text(SCRIPT)
    assert page.evaluate("window.ran") is None


def test_an_update_keeps_typing_focus_and_scroll_and_a_lost_connection_shows(page, desk):
    team = desk()
    first, second = (asks.ask(team.acting(BUILDER), text, ["red", "blue"])["id"] for text in ("Which?", "And then?"))
    for n in range(8):
        team.create(f"Row {n}")
    page.set_viewport_size(PHONE)
    page.get_by_text("2 more").click()
    words = page.locator(f"#words-{second}")
    words.fill("Neither of them")
    words.press("Home")
    page.evaluate("scrollTo(0, 150)")
    team.create("The latest")
    expect(page.get_by_text("The latest")).to_be_visible()
    assert page.evaluate("scrollY") == 150

    asks.answer(team.human, first, "red")
    asks.answer(team.human, second, "blue")
    expect(page.locator(f"#ask-{second}")).to_have_attribute("data-gone", "")
    expect(page.locator(".ask")).to_have_count(1)
    page.keyboard.type("Hm. ")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".ask .refusal")).to_contain_text("already answered")
    expect(words).to_have_value("Hm. Neither of them")
    words.clear()
    expect(page.locator(".ask")).to_have_count(0)

    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    team.create("Meanwhile")
    page.context.set_offline(False)
    expect(page.get_by_text("Meanwhile")).to_be_visible()
    expect(page.locator("#lost")).to_be_hidden()
    page.evaluate("localStorage.clear()")
    team.create("Unseen")
    expect(page.get_by_role("alert")).to_contain_text("rig web open")


def test_a_dev_server_on_another_port_gets_nothing_that_works(page, desk, served):
    desk().create("Private plans")
    received = []

    class DevServer(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append({name: value for name, value in self.headers.items() if name not in ("Host", "Accept")})
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), DevServer) as server, page.context.new_page() as other:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        other.goto(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
        assert other.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]
        assert {served.get("/api/rows", token=False, headers=headers).status for headers in received} == {401}
        other.goto(f"{served.url}/rows/1")  # As a link from elsewhere does.
        expect(other.get_by_role("heading", name="Private plans")).to_be_visible()
        other.evaluate("localStorage.clear()")
        other.goto(f"{served.url}/sign-in?code=old")
        expect(other.get_by_text("has been used, or has expired")).to_be_visible()


def test_another_tabs_news_does_not_wipe_why_a_link_was_refused(page, served):
    held = []
    with page.context.new_page() as other:
        page.evaluate("localStorage.clear()")
        other.route("**/sign-in", lambda route: held.append(route))
        with other.expect_request("**/sign-in"):
            other.goto(f"{served.url}/sign-in?code=old")
        fetched = []
        other.on("request", lambda request: fetched.append(request.url))
        # The board's own listener is older, so it hears first.
        other.evaluate("""new Promise((heard) => {
            new BroadcastChannel("rig").onmessage = heard;
            new BroadcastChannel("rig").postMessage("");
        })""")
        held[0].continue_()
        expect(other.get_by_text("has been used, or has expired")).to_be_visible()
    assert not [url for url in fetched if "code=old" in url]


def test_a_seat_is_watched_messaged_mentioned_stopped_and_started(page, desk, served):
    team = desk()
    transcript = team.context.home.transcript(BUILDER)
    files.write(transcript, "".join(f"line {n}\r\n" for n in range(100)))
    page.goto(f"{served.url}/seats/{BUILDER}")
    terminal = page.locator("#terminal")
    expect(terminal).to_contain_text("line 99")
    with transcript.open("a") as file:
        file.write("wait\r\x1b[31mdone\x1b[0m")
    expect(terminal).to_contain_text("line 99\ndone")
    terminal.press("Home")
    expect(page.get_by_text("paused until you scroll")).to_be_visible()

    page.get_by_label("Message dev-builder").fill("Hello")
    page.keyboard.press("Enter")
    expect(page.locator("#message-1")).to_contain_text("Hello")
    button(page, "Stop").click()
    expect(page.get_by_role("status")).to_contain_text("Stopping")
    assert team.context.seat(BUILDER).wanted == DesiredState.DOWN
    with team.store.transaction():
        team.store.seats.update(team.context.seat(BUILDER), state=SeatState.STOPPED)
    button(page, "Start").click()
    expect(page.get_by_role("status")).to_contain_text("Starting")
    assert team.context.seat(BUILDER).wanted == DesiredState.UP

    page.get_by_role("link", name="Rooms").click()
    say = page.get_by_label("Say something")
    say.fill("@nobody hello")
    say.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("nobody called nobody")
    expect(say).to_have_value("@nobody hello")
    say.fill("@rev")
    say.press("Tab")
    page.keyboard.type("ready?\n")
    expect(page.locator(".post .mention")).to_have_text("@dev-reviewer")
    expect(say).to_have_value("")
    assert rooms.log(team.human, None, None, 5)["posts"][0]["to"] == ["dev-reviewer@shop"]


def test_a_rig_is_hidden_or_stale_and_a_row_is_cancelled(page, desk, world, served, mocker):
    team = desk()
    number = team.create()
    team.build(number, {"a.txt": "a"})
    asks.ask(team.acting(BUILDER), "Which?")
    button(page, "Hide shop").click()
    expect(page.locator(".rig, .ask")).to_have_count(0)
    button(page, "Show shop 1 ask").click()
    expect(page.locator(".rig, .ask")).to_have_count(2)
    assert BUILDER in served.get("/seats").text
    assert BUILDER not in served.get("/seats", headers={"Cookie": "rig_hidden=other.shop"}).text

    real = dashboard.row_view
    for url, links in (("javascript:alert(1)", 0), ("https://example.invalid/pull/1", 1)):
        for module in ("dashboard", "rows"):
            mocker.patch(f"supervisor.views.{module}.row_view", lambda *given, url=url: real(*given) | {"pull": url})
        assert [served.get(path).text.count(f'href="{url}"') for path in ("/", f"/rows/{number}")] == [links] * 2

    world.repo.rename(world.root / "moved")
    team.create("Ring the bell")
    expect(page.locator("#rig-shop")).to_contain_text("stale")
    page.locator(f"#open-{number}").click()
    expect(page.locator("#diff")).to_contain_text("could not be read")
    (world.root / "moved").rename(world.repo)
    button(page, "Cancel row").click()
    expect(page.locator("#head .state")).to_have_text("cancelled")
    assert rows.show(team.human, number)["state"] == "cancelled"


def lose_replies(page, pattern):
    """The server gets the next such request, and the page never hears back."""

    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=1)


def test_a_lost_reply_and_a_reload_lose_no_draft_and_send_nothing_twice(page, desk, served):
    team = desk()
    page.goto(f"{served.url}/seats/{BUILDER}")
    box = page.get_by_label("Message dev-builder")
    box.fill("Hello")
    lose_replies(page, "**/api/messages")
    box.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("will not be done twice")
    page.reload()
    expect(box).to_have_value("Hello")
    box.press("Enter")
    expect(box).to_have_value("")
    assert team.told(BUILDER) == "Hello"

    box.fill("Hello")  # The same words, meant again.
    box.press("Enter")
    expect(page.locator("#message-2")).to_contain_text("Hello")
    page.reload()
    expect(box).to_have_value("")


@pytest.mark.slow
def test_every_kind_of_form_keeps_its_draft_and_acts_once(page, desk, served):
    team = desk()
    ask = asks.ask(team.acting(BUILDER), "Which?")["id"]
    page.locator(f"#words-{ask}").fill("The red one")
    button(page, "Add row to shop").click()
    page.get_by_label("Summary").fill("Add tax")
    page.get_by_label("Priority").select_option("urgent")
    page.get_by_label("Attempts").fill("3")
    lose_replies(page, "**/api/rows")
    button(page, "Add row").click()
    expect(page.locator("dialog .refusal")).to_contain_text("did not answer")
    page.reload()
    button(page, "Add row to shop").click()
    button(page, "Add row").click()
    expect(page.get_by_role("status")).to_contain_text("Row added")
    assert [(row.summary, row.priority, row.attempts) for row in team.store.rows.open("shop")] == [
        ("Add tax", "urgent", 3)
    ]

    lose_replies(page, "**/answer")
    button(page, "Send").click()
    expect(page.locator(".ask[data-gone] .refusal")).to_contain_text("did not answer")
    button(page, "Send").click()
    expect(page.get_by_role("status")).to_have_text("Answered")
    assert team.store.asks.get(ask).answer == "The red one"

    page.goto(f"{served.url}/seats/{BUILDER}")
    lose_replies(page, "**/stop")
    for said in ("did not answer", "Stopping"):
        button(page, "Stop").click()
        expect(page.get_by_role("status")).to_contain_text(said)
    assert len(team.events("seat.stopping")) == 1

    # A Stop whose reply was lost does not swallow one that is meant later.
    lose_replies(page, "**/stop")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    button(page, "Stop").click()
    expect(page.get_by_role("status")).to_contain_text("did not answer")
    for state, label in ((SeatState.STOPPED, "Start"), (SeatState.IDLE, "Stop")):
        team.store.seats.update(team.context.seat(BUILDER), state=state, wanted=DesiredState.UP)
        expect(button(page, label)).to_be_visible()
    button(page, "Stop").click()
    expect(page.get_by_role("status")).to_contain_text("Stopping")
    assert team.context.seat(BUILDER).wanted == DesiredState.DOWN


@pytest.mark.slow
def test_signing_out_empties_every_tab_and_the_key_stops_working(page, desk, served):
    desk().create("Private plans")
    key = {"X-Rig-Browser": page.evaluate("localStorage.getItem('rig-key')")}
    for path in ("/", "/rows/1", "/seats", f"/seats/{BUILDER}", "/rows/9", "/rooms/shop"):
        assert 'id="sign-out"' in served.get(path, token=False, headers=key).text
    with page.context.new_page() as other:
        other.goto(f"{served.url}/rooms/shop")
        other.get_by_label("Say something").fill("A private draft")
        button(page, "Sign out").click()
        for tab in (page, other):
            expect(tab.get_by_text("Sign in to rig")).to_be_visible()
            assert "rivate" not in tab.content() + tab.evaluate("JSON.stringify([sessionStorage, localStorage])")
    assert served.get("/api/rows", token=False, headers=key).status == 401


@pytest.mark.slow
def test_sending_too_early_or_when_signed_out_shows_no_raw_error(page, desk, served):
    team = desk()
    page.goto(f"{served.url}/seats/{BUILDER}")
    box = page.get_by_label("Message dev-builder")
    box.fill("Hello")
    web.new_token(team.context.home)
    box.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("You are signed out, so nothing was sent")
    page.goto(served.link())
    page.wait_for_selector("[data-link=live]")
    page.goto(f"{served.url}/seats/{BUILDER}")
    expect(box).to_have_value("Hello")

    with page.context.new_page() as early:  # Behind a proxy that adds the token, a page comes whole.
        early.set_extra_http_headers({"Authorization": f"Bearer {served.settings.token()}"})
        early.route("**/*.js", lambda route: route.abort())
        early.goto(f"{served.url}/seats/{BUILDER}")
        early.get_by_label("Message dev-builder").fill("Too early")
        with early.expect_console_message(lambda line: "form-action" in line.text):
            button(early, "Send").click(no_wait_after=True)
        assert early.evaluate("[location.pathname, document.forms.message.text.value]") == [
            f"/seats/{BUILDER}",
            "Too early",
        ]
    assert team.told(BUILDER) == ""


@pytest.mark.slow
def test_more_tabs_than_a_browser_has_connections_all_stay_live(page, desk, served):
    tabs = [page.context.new_page() for _ in range(6)]
    for tab in (*tabs, page):
        tab.goto(served.url)
    team = desk()
    for tab in (page, *tabs):
        expect(tab.locator("#rig-shop")).to_be_visible()
    for tab in tabs:  # The one that listens for all is among them.
        tab.close()
    team.create("For the last one")
    expect(page.get_by_text("For the last one")).to_be_visible()


@pytest.mark.slow
def test_a_real_seat_is_messaged_watched_stopped_and_started(page, world, served):
    builder, _ = world.up()
    page.goto(f"{served.url}/seats/{BUILDER}")
    page.get_by_label("Message dev-builder").fill("Hello from the board")
    button(page, "Send").click()
    builder.hears("Hello from the board")
    expect(page.locator("#message-1")).to_contain_text("delivered")
    expect(page.locator("#terminal")).to_contain_text("heard")
    for action, state, label in (("Stop", "stopped", "not running"), ("Start", "idle", "live")):
        button(page, action).click()
        expect(page.locator("#head .state")).to_have_text(state)
        expect(page.locator("#following")).to_contain_text(label)

    kill(world.look(lambda session: session.store.launches.get(session.seat(BUILDER).launch).pid))
    crash = page.locator("#history li", has_text="crashed")
    crash.get_by_text("Its last output").click()
    expect(crash.locator("pre")).to_contain_text("ask:")
    expect(page.locator("#history")).to_contain_text("was launched again, after it died")


def rows_of(tty):
    descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        return os.get_terminal_size(descriptor).lines
    finally:
        os.close(descriptor)


def words_on(screen):
    return [line.rstrip() for line in screen.split("\n") if line.strip()]


@pytest.mark.slow
def test_a_status_line_on_the_last_row_is_shown_as_on_the_real_screen_at_any_size(page, world, served):
    program = world.root / "status.py"
    program.write_text(STATUS_LINE)
    (shell,) = world.up({"id": "shell", "runtime": "terminal", "command": f"{sys.executable} {program}"})
    page.goto(f"{served.url}/seats/{shell.name}")
    terminal = page.locator("#terminal")
    for number, (columns, lines) in enumerate([(160, 50), (70, 12), (200, 140)]):
        world.tmux("resize-window", "-t", f"={shell.name}:", "-x", columns, "-y", lines)
        tty = world.tmux("display", "-pt", f"={shell.name}:", "#{pane_tty}").strip()
        until(lambda tty=tty, lines=lines: rows_of(tty) == lines)  # tmux tells the program a moment later.
        shell.keys(f"word{number}", "Enter")
        expect(terminal).to_contain_text(f"after word{number}: {columns}x{lines}")
        real = words_on(shell.screen())
        assert words_on(terminal.text_content())[-len(real) :] == real
        assert real[-2] == f"got word{number}"
        assert terminal.evaluate("box => box.innerText").split("\n")[-4] == real[-2]  # In sight, above the status line.


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_a_real_agents_terminal_is_on_the_board(page, world, model, served, runtime):
    world.use_agents(model, runtime)
    model.on("What colour", say="It is ultramarine.")
    model.on("And now", say="Now it is vermilion.")
    world.rig("up", world.team_file({"id": "builder", "runtime": runtime}))
    page.goto(f"{served.url}/seats/{BUILDER}")
    terminal = page.locator("#terminal")
    for question, answer, size in (("What colour?", "ultramarine", (160, 50)), ("And now?", "vermilion", (90, 30))):
        world.tmux("resize-window", "-t", f"={BUILDER}:", "-x", size[0], "-y", size[1])
        page.get_by_label("Message dev-builder").fill(question)
        button(page, "Send").click()
        expect(page.locator("#mail .said").first).to_contain_text(answer)
        expect(terminal).to_contain_text(answer)

        def is_the_real_screen():
            real = words_on(Seat(world, BUILDER).screen())
            return words_on(terminal.text_content())[-len(real) + 1 :] == real[1:]  # Its top line may be a wrapped one.

        until(is_the_real_screen)
    expect(page.locator("#following")).to_have_text("live, read-only")


@pytest.mark.slow
def test_the_board_works_behind_a_tls_proxy(window, desk, world):
    team = desk()
    program = window.browser.browser_type
    with Served(world, allowed_hosts=("box.example",)) as served, tls_proxy(world, "box.example", served.port) as port:
        arguments = [*THRIFTY, f"--host-resolver-rules=MAP box.example:443 127.0.0.1:{port}"]
        env = {"PATH": "/usr/bin:/bin", "HOME": str(world.root / "tmp")}
        with program.launch(executable_path=shutil.which("chromium"), env=env, args=arguments) as chromium:
            page = chromium.new_page(ignore_https_errors=True)
            page.add_init_script("setInterval = () => {}")
            page.goto(served.link().replace(served.url, "https://box.example"))
            expect(page.locator("#rig-shop")).to_be_visible()
            ask = asks.ask(team.acting(BUILDER), "Which?", ["red", "blue"])["id"]
            button(page, "blue").click()
            expect(page.get_by_role("status")).to_have_text("Answered")
            assert team.store.asks.get(ask).answer == "blue"
            page.get_by_role("link", name="Rooms").click()
            expect(page).to_have_url("https://box.example/rooms/shop")
            button(page, "Sign out").click()
            expect(page.get_by_text("Sign in to rig")).to_be_visible()
            assert list(team.context.home.browsers.iterdir()) == []


@pytest.mark.slow
def test_a_room_marks_whom_it_called_is_remembered_and_goes_back_to_its_first_post(page, desk, served, mocker):
    team = desk({"id": "builder", "role": "implementer", "count": 2}, REVIEWER)
    add_neighbour(team, "blog")
    mocker.patch("supervisor.web.pages.MOST_POSTS", 2)
    page.goto(f"{served.url}/rooms/shop")
    say = page.get_by_label("Say something in shop")
    say.press_sequentially("hi @builder\n")
    expect(page.locator(".post .mention")).to_have_text("@builder")
    assert rooms.log(team.human, "shop", None, 1)["posts"][0]["to"] == ["dev-builder-1@shop", "dev-builder-2@shop"]
    say.fill("ask @reviewer/@builder-2@blog, @nobody or me@lead.example")
    button(page, "Send").click()
    expect(page.get_by_role("status")).to_contain_text("nobody is called nobody")
    expect(page.locator("#post-2 .mention")).to_have_text(["@reviewer", "@builder-2@blog"])
    rooms.say(team.acting("dev-builder-1@blog"), "From next door, says @builder-1@blog", "shop")
    expect(page.locator("#post-3 .meta a")).to_have_text("dev-builder-1@blog")
    expect(page.locator("#post-3 .mention, #post-1")).to_have_count(0)

    page.get_by_role("link", name="Older posts").click()
    expect(page.locator(".post .text")).to_have_text(["hi @builder"])
    say.fill("Back to now")
    say.press("Enter")
    expect(page.locator("#post-4")).to_contain_text("Back to now")
    for rig in ("blog", "shop"):
        page.locator(f"#room-{rig}").click()
        expect(page.locator(f"#talk-{rig}")).to_be_visible()
        page.get_by_role("link", name="Seats").click()
        page.get_by_role("link", name="Rooms").click()
        expect(page.locator(f"#talk-{rig}")).to_be_visible()


def test_every_message_answer_and_event_of_a_seat_can_be_reached(desk, served):
    team = desk()
    ask = asks.ask(team.acting(BUILDER), "Which shade?")
    asks.answer(team.human, ask["id"], "The deepest red")
    for number in range(30):
        sent = messages.send(team.human, f"Message {number}.", BUILDER)[0]
        team.store.messages.update(team.store.messages.get(sent["id"]), answer=f"{'word ' * 1000}End {number}.")
        with team.store.transaction():
            for event in ("seat.working", "seat.idle", "seat.reminded"):
                team.store.log(event, team.context.seat(BUILDER))

    def read_back(part):
        pages = [served.get(f"/seats/{BUILDER}").text]
        while older := re.search(rf'href="([^"#]+)#\w+">Older {part}<', pages[-1]):
            pages.append(served.get(older[1]).text)
        return "".join(pages)

    assert re.findall(r"End (\d+)\.", read_back("messages")) == [str(number) for number in reversed(range(30))]
    history = read_back("history")
    assert (history.count("was reminded"), history.count("you answered ask 1: The deepest red")) == (30, 1)


@pytest.mark.slow
def test_a_phone_can_be_turned_typed_on_and_tapped(page, desk, served):
    team = desk()
    files.write(team.context.home.transcript(BUILDER), "".join(f"line {n} {'wide ' * 15}\r\n" for n in range(100)))
    output = "".join(f"\nerror {n}" for n in range(90))
    team.store.seats.update(team.context.seat(BUILDER), state=SeatState.FAILED, reason=f"it keeps dying:{output}")
    page.set_viewport_size(PHONE)
    page.goto(f"{served.url}/seats/{BUILDER}")
    terminal = page.locator("#terminal")
    expect(terminal).to_contain_text("line 99")
    assert terminal.bounding_box()["y"] < PHONE["height"] - 200
    for number, size in enumerate([{"width": 700, "height": 390}, PHONE]):
        page.set_viewport_size(size)
        with team.context.home.transcript(BUILDER).open("a") as file:
            file.write(f"turned {number}\r\n")
        expect(terminal).to_contain_text(f"turned {number}")
        assert terminal.evaluate(IS_AT_END)

    for number in range(20):
        rooms.say(team.human, f"Post {number}", None)
    page.goto(f"{served.url}/rooms/shop")
    page.get_by_label("Say something").fill("@builder one\ntwo\nthree\nfour\nfive")
    rooms.say(team.acting(BUILDER), "The latest", None)
    expect(page.locator(".post").last).to_contain_text("The latest")
    until(lambda: page.locator("#posts").evaluate(IS_AT_END))
    button(page, "Send").click()
    expect(page.get_by_role("status")).to_contain_text("Not running")
    toast = page.get_by_role("status").bounding_box()
    assert toast["y"] + toast["height"] < page.locator("#posts").bounding_box()["y"]

    for path in ("/rooms/shop", "/seats", f"/seats/{BUILDER}"):
        page.goto(served.url + path)
        page.wait_for_selector("[data-link=live]")
        small = "all => all.filter(one => one.getBoundingClientRect().height < 44).map(one => one.outerHTML)"
        assert page.locator(":is(header, main) :is(a, button, summary):visible").evaluate_all(small) == []
        assert page.evaluate(FAULTS) == [], path


def test_code_is_set_apart():
    text = "@qa @b a@b.c `@x`\n```sh\nls `y`\n```"
    marked = [piece for piece in pieces(text, [Mention(0, 3, "qa", ["dev-qa@shop"])]) if piece[0]]
    assert marked == [("mention", "@qa"), ("code", "@x"), ("block", "ls `y`")]
