"""A day's use of the product, on a real team: every command that reports, and every route of the API.

The snapshot takes its keys from the replies, and a release's fixture is what this leaves behind.
"""

import hmac
import shlex
from collections import defaultdict
from contextlib import closing

from tests.support.github import GitHub
from tests.support.web import Served
from tests.support.world import BUILDER, REVIEWER, Puppet, until
from tests.surface.user import User, command_of

# It keeps its table in the throwaway home.
CRONTAB = '#!/bin/sh\nif [ "$1" = -l ]; then cat "$HOME/crontab"; else cat >"$HOME/crontab"; fi\n'
PLAN = "# Gift cards\n\n- [ ] 1. Sell a card (fresh)\n- [ ] 2. Redeem a card (depends on: 1)\n"
BODY = "The total is off by a cent: «0,10 €» and 'quotes'.\n\n## Success\nIt adds up."


class Tour:
    def __init__(self, world):
        self.world = world
        self.user = User(world)
        self.replies = defaultdict(list)  # By command or route, and the form of it where that changes the reply.

    def rig(self, line, form="", **how):
        reply = self.user.json(line, **how)
        self.replies[command_of(shlex.split(line)), form].append(reply)
        return reply

    def each(self, *lines):
        for line in lines:
            self.rig(line)

    def work(self, **settings):
        """It ends with the teams down, and with rows in every state."""
        self.set_up(settings)
        for step in (
            self.land_a_row,
            self.park_a_row,
            self.steer,
            self.talk,
            self.staff,
            self.serve,
            self.follow_a_pull,
            self.race,
        ):
            step()

    def set_up(self, settings):
        world = self.world
        (world.bin / "crontab").write_text(CRONTAB)
        (world.bin / "crontab").chmod(0o755)
        (world.home / "crontab").touch()
        self.each("init --hooks --agent-commands", "templates", "templates show pair", "onboard ../depot --new")
        self.rig("doctor --no-canary", status=None)
        for name in ("SHOP_KEY", "OLD_KEY"):
            self.rig(f"secret set {name}", input=f"the dummy value of {name}")
        self.each("secret remove OLD_KEY", "skills enable blast-radius", "skills disable feature-map", "skills list")
        members = BUILDER | {"secrets": ["SHOP_KEY"], "env": {"COLOUR": "blue"}}, REVIEWER
        team = world.team_file(*members, check="test ! -e broken", budget={"per_day": "$50"}, **settings)
        self.builder, self.reviewer = (Puppet(world, seat["name"]) for seat in self.rig(f"up {team}")["seats"])
        for seat in (self.builder, self.reviewer):
            seat.act(answers={"": "Fine."})
        self.each("secret list", "supervisor start", "supervisor status", "cron install", "cron show", "cron remove")

    def hand_in(self, text):
        self.builder.holds(1, "build")
        self.world.commit({"cart.py": text}, self.builder.worktree)
        self.rig("done --summary 'Rounded it' --verified 'Ran it'", seat=self.builder)
        self.reviewer.holds(1, "review")

    def land_a_row(self):
        self.rig(f"queue create --summary 'Round the total' --body {shlex.quote(BODY)} --scope cart.py --mission till")
        self.hand_in("total = 1\n")
        self.rig("next", seat=self.reviewer)
        self.rig("reject --reason defect --summary 'It rounds down'", seat=self.reviewer)
        self.hand_in("total = 2\n")
        figures = self.world.root / "figures.txt"
        figures.write_text("12 ms\n")
        self.rig(f"proof add 1 --kind benchmark --verdict pass --summary Quicker --file {figures}")
        self.rig("gate 1", status=1)
        self.rig("approve --summary 'Read and tried it'", seat=self.reviewer)
        self.rig("wait 1 --timeout 3m", "ROW")
        self.each("proof list 1", "queue show 1")

    def park_a_row(self):
        self.rig("queue create --summary 'Refund an order' --mission till --key refunds")
        self.builder.holds(2, "build")
        self.each("prompt builder", "guard check --read README", "guard revoke builder")
        asked = self.rig("ask 'Which way?' --option up --option down", seat=self.builder)
        self.each("asks", f"answer {asked['id']} up")
        self.rig("guard ask ~/.config/shop --reason 'It installs there'", seat=self.builder)
        (self.builder.worktree / "refund.py").write_text("half = True\n")
        self.rig("block --ask 'In full?'", seat=self.builder)
        self.rig(f"salvage restore {until(lambda: self.rig('salvage list'))[0]['id']}")
        self.rig("queue create --summary 'By hand' --flow task --after 2")
        self.rig("queue why 3")
        self.rig("pause")

    def steer(self):
        self.each(
            "queue create --summary 'Tidy up'",
            "queue comment 4 Soon",
            "queue why 4",
            "queue claim 4",
            "queue move 4",
            "queue cancel 4",
        )
        self.each("queue edit 3 --priority urgent --fresh", "queue hold 3", "queue release 3", "queue hold 3")
        self.rig("diff 1")
        self.rig("revert 1 --dry-run", "--dry-run")
        self.each("revert 1 --reason 'Too soon'", "queue list")
        self.rig("gate 5 --override review --reason 'A plain revert'", "--override")
        self.rig("queue hold 5")
        self.each("queue cancel 3 --dry-run", "queue release 3 --dry-run", "queue hold 3 --dry-run")
        plan = self.world.root / "plan.md"
        plan.write_text(PLAN)
        self.each(f"plan approve {plan} --yes", f"plan sync {plan}", "mission branch spring spring", "mission list")
        self.each("mission show till", "mission show spring")
        self.rig("queue import -", input='{"id": "shop-1", "title": "Print receipts", "status": "deferred"}')
        self.each("queue export", "delegate question", "approvals add --reason Briefly")
        self.each("rule 'Be brief'", "rule --remove 1")
        self.each("approvals add --path docs/ --reason Prose", "approvals remove 1", "approvals list")
        self.each(
            "schedule add --every 999d --summary Update", "schedule add --on deploy.done --send builder --text Hi"
        )
        self.each("schedule add --at 999d --summary Later", "schedule remove 3", "schedule list")
        self.each("""events publish deploy.begun '{"version": 3}'""", "events", "gc")
        self.rig("wait --event deploy.* --since 0", "--event")

    def talk(self):
        sent = self.rig("send reviewer 'How is it going?' --reply --timeout 3m")
        self.rig(f"inbox {sent['id']}", "ID")
        self.rig("send --all 'Good morning'", "--all")
        self.rig("room say '@reviewer is it safe?' --wait --timeout 3m", "--wait")
        self.each("room say 'Thank you'", "room log", "room list", "inbox", "capture builder", "transcript builder")
        self.each("transcript --row 1")
        self.user.run("plan --runtime scripted")
        self.rig("plan list")

    def staff(self):
        self.each("seat add dev-extra --role qa --runtime puppet", "seat stop extra", "launch extra")
        Puppet(self.world, "dev-extra@shop").act(hang=True)  # Or the relay could be over before the note is given.
        self.each("seat relay extra", "seat note extra 'Nothing is in hand'", "seat remove extra")
        self.each("spawn puppet fixer", "tick", "ps", "store status", "store backup", "store restore")
        self.rig("wait fixer --timeout 3m", "SEAT")
        self.world.commit({"fix.py": "fixed = True\n"}, Puppet(self.world, "solo-fixer@shop").worktree)
        self.rig("end fixer --summary 'Fixed it'")

    def serve(self):
        with Served(self.world, webhook_secret="a dummy secret") as server:

            def request(route, body=None, headers=None, **parts):
                method, path = route.split()
                reply = server.request(method, path.format(**parts), body, headers=headers)
                assert reply.status < 300, f"{route}: {reply.text}"
                self.replies[route.partition("?")[0], ""].append(reply.json)
                return reply.json

            row = request("POST /api/rows", {"summary": "From afar"}, {"Idempotency-Key": "first"})["id"]
            request("PATCH /api/rows/{id}", {"priority": "critical"}, id=row)
            request("POST /api/rows/{id}/comments", {"text": "Soon"}, id=row)
            for verb in ("hold", "release", "move"):
                request(f"POST /api/rows/{{id}}/{verb}", id=row)
            request("GET /api/rows/{id}/why", id=row)
            request("GET /api/rows/{id}/cancel", id=row)
            request("POST /api/rows/{id}/cancel", id=row)
            request("GET /api/rows/{id}/revert", id=1)
            request("POST /api/rows/{id}/revert", id=1)
            request("POST /api/reverts/preview", {"rows": [1]})
            request("POST /api/reverts", {"rows": [1]})
            request("POST /api/messages", {"seat": "builder", "text": "From afar"})
            request("POST /api/events", {"type": "deploy.seen"})
            request("POST /api/rigs/{name}/looks", {"until": request("GET /api/summary")[0]["until"]}, name="shop")
            request("POST /api/rigs/{name}/room", {"text": "Hello"}, name="shop")
            request("POST /api/seats", {"runtime": "puppet", "name": "far", "rig": "shop", "prompt": "Hello"})
            request("POST /api/seats/{name}/start", name="far")
            request("POST /api/seats/{name}/stop", name="far")
            request("POST /api/asks/{id}/answer", {"text": "no"}, id=self.world.ask("folder")["id"])
            for kind in (
                "health",
                "status",
                "rigs",
                "seats",
                "rows",
                "messages",
                "asks",
                "events",
                "usage",
                "usage/models",
            ):
                request(f"GET /api/{kind}")
            for kind in ("rows", "messages", "asks"):
                request(f"GET /api/{kind}/{{id}}", id=1)
            for path, name in (("rigs/{name}", "shop"), ("rigs/{name}/room", "shop"), ("seats/{name}", "reviewer")):
                request(f"GET /api/{path}", name=name)
            signature = f"sha256={hmac.new(b'a dummy secret', b'{}', 'sha256').hexdigest()}"
            request("POST /webhook", b"{}", {"X-GitHub-Event": "ping", "X-Hub-Signature-256": signature})
            self.replies["any route's error", ""].append(server.get("/api/rows/999").json)
        # From a process of its own, which does not stay to be the server's parent.
        self.replies["rig web start", ""].append(self.world.json("web", "start", "--port", 0))
        self.each("web status", "web open", "web token", "web stop")

    def follow_a_pull(self):
        with closing(GitHub(self.world)) as hub:
            hub.push("topic", {"a": "one\n"}, start="main")
            hub.open("topic", "Add a")
            shell = {"id": "shell", "runtime": "terminal", "command": "exec cat"}
            self.user.run(f"up {self.world.team_file(shell, name='hub', land={'via': 'github'})}")
            self.each(*(f"pr {verb} --rig hub" for verb in ("watch 1", "list", "status 1", "stop 1")), "down hub")

    def race(self):
        """In a team of its own, since the first is paused by now."""
        team = self.world.team_file(BUILDER | {"id": "racer"}, REVIEWER | {"id": "judge"}, name="track")
        racer, judge = (Puppet(self.world, seat["name"]) for seat in self.rig(f"up {team}")["seats"])
        row = self.rig("queue create --summary 'Speed it up' --attempts 2 --model quick --effort low --rig track")["id"]
        for attempt in until(lambda: self.world.row(row)["race"]):
            racer.build(attempt["row"], "speed.py", f"speed = {attempt['row']}")
        judge.holds(row, "review")
        self.each(f"queue show {row}", f"diff {row}")
        self.rig("approve --pick A --summary 'Tried both'", seat=judge)
        self.rig(f"wait {row} --timeout 3m", "ROW")
        self.each(f"queue show {row}", "salvage list --rig track", "down track")

    def look(self):
        self.each("seat status builder", "usage --rig shop", "summary --rig shop")
        self.rig("ps --nodes", "--nodes")
        for by in ("rig", "model", "row"):
            self.rig(f"usage --by {by} --rig shop", f"--by {by}")

    def start_heavy_job(self):
        job = self.world.spawn("heavy", "--", "sleep", "600")
        until(lambda: self.rig("heavy"))
        return job

    def stop(self):
        self.each("down shop", "supervisor stop")

    def share(self, url):
        self.rig("store move - --name first", input=url)
        self.each("host join --ssh rig@first --label linux", "host list")
