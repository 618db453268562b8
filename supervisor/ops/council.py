"""A session of the council, line by line. The screen and the pipe both come through here."""

import re
from collections.abc import Sequence
from pathlib import Path

from supervisor.host import files
from supervisor.host.git import locate
from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rooms import Purpose
from supervisor.model.seats import LaunchCause
from supervisor.model.text import accept, iso, listed, suggest
from supervisor.ops import OpenTo, operation, rigs, seats
from supervisor.planning import rooms, sessions
from supervisor.planning.council import PLAN, Council
from supervisor.planning.rooms import speaker
from supervisor.rules import mentions
from supervisor.session import Session
from supervisor.views.council import CouncilView, EnteredView, ProjectView, SavedSessionView, council_view

MOST_REVIEWS = 5
PERMISSIONS = ("ask", "workspace", "unrestricted")
COMMANDS = {
    "/caucus TOPIC": "debate it in private",
    "/lead [NAME]": "choose who writes the plan",
    "/draft [ROUNDS]": "write the plan, and review it",
    "/finalize": "answer the comments; settle it",
    "/relay [NAME]": "go on in a fresh conversation",
    "/new": "start another session",
    "/resume [SESSION]": "open a saved one",
    "/rename TITLE": "name this one",
    "/project PATH|NAME": "go to another repository",
    "/permissions [MODE]": "ask, workspace or unrestricted",
    "/status": "the planners, lead and files",
    "/help": "this list",
    "/quit": "leave; the session is saved",
}
HELP = "\n".join(f"{usage:21}{what}" for usage, what in COMMANDS.items()) + (
    "\n\n@NAME or @all chooses who is addressed, until you choose again."
)


@operation("open the council")
def open_session(
    session: Session,
    resume: str | None = None,
    repo: str | None = None,
    runtimes: Sequence[str] = (),
    trust: bool = False,
    research: bool = False,
) -> str:
    """An empty `resume` is the latest."""
    if runtimes and resume is not None:
        raise BadInput("A saved session keeps its planners. Leave out --runtime, or --resume.")
    folder = Path(repo).expanduser().resolve() if repo else session.folder
    main = locate.main_checkout(folder) if folder and folder.is_dir() else None
    saved = None if resume is None else sessions.find_saved(session, resume, main)
    rig = sessions.open_session(session, folder, saved, runtimes, trust)
    if research:
        rooms.save(session.store, rooms.room_of(session.store, rig.name), research=True)
    return rig.name


@operation("attend the council")
def state(session: Session, name: str) -> CouncilView:
    return council_view(session, session.rig(name), rooms.room_of(session.store, name))


@operation(open_to=OpenTo.SEATS)
def list_projects(session: Session) -> list[ProjectView]:
    """Every project, with its sessions."""
    found: dict[str, list[SavedSessionView]] = {}
    for rig, title in sessions.sessions(session):
        at = iso(rooms.room_of(session.store, rig.name).updated_at)
        found.setdefault(rig.repo, []).append({"name": rig.name, "title": title, "updated_at": at})
    found |= {rig.repo: [] for rig in session.store.rigs.all(RigKind.TEAM) if rig.repo not in found}
    return [{"project": Path(repo).name, "repo": repo, "sessions": found[repo]} for repo in sorted(found)]


@operation("interrupt the council")
def interrupt(session: Session, name: str) -> bool:
    return rooms.interrupt(session.store, session.rig(name), session.actor)


@operation("leave the council")
def leave(session: Session, name: str) -> bool:
    """Returns whether the planners are still at work. They are left to finish, or to another `rig plan`."""
    with session.store.transaction():
        busy = rooms.room_of(session.store, name).busy
        if not (busy or any(map(files.is_locked, session.home.screens(name).glob("*")))):
            rigs.down(session, name)
    return busy


@operation("speak in the council")
def enter(session: Session, name: str, line: str) -> EnteredView:
    """Take one line from the user: a message, or a /command."""
    rig = session.rig(name)
    line = accept(line, "message", limit=rooms.MAX_POST).strip()
    word, rest = (*line.split(None, 1), "")[:2]
    known = [usage.split()[0] for usage in COMMANDS]
    command = word.lower().rstrip(":") if re.fullmatch(r"/\w+:?", word) else None  # Not a path.
    if command and command not in (*known, "/exit"):
        raise BadInput(f"There is no command {word}. {suggest(command, known)}")
    if command in ("/quit", "/exit"):
        return {"notice": None, "session": None}
    if command in ("/new", "/resume", "/project"):
        return {"notice": None, "session": _switch(session, rig, command, rest)}
    if rig.state == RigState.DOWN and command not in ("/help", "/status", "/rename"):
        rig = sessions.open_session(session, None, rig, (), False)
    with session.store.transaction():
        council = Council(session.context, rig)
        notice = _order(session, council, command, rest) if command else None
        if not command:
            _speak(council, line)
    session.wake()
    return {"notice": notice, "session": name}


def _switch(session: Session, rig: Rig, command: str, word: str) -> str:
    cast = [f"{seat.runtime}:{seat.spec.model or ''}" for seat in session.store.seats.all(rig.name)]
    if command == "/resume":
        saved = sessions.find_saved(session, word, Path(rig.repo), but=rig.name)
        opened = sessions.open_session(session, None, saved, (), False).name
    elif command == "/project":
        projects = {one["project"]: one["repo"] for one in list_projects(session)}
        folder = Path(session.folder or "/", Path(projects.get(word, word)).expanduser())
        if not word or not folder.is_dir():
            raise BadInput(f"Give a project's name or a repository's path. {suggest(word, projects)}")
        try:
            opened = open_session(session, None, str(folder), cast)
        except RigError as error:
            raise RigError(f"{error}\nOptions go on the command line: rig plan --repo {folder}") from None
    else:
        opened = open_session(session, None, rig.repo, cast)
    return opened


def _refuse_if_in_step(council: Council) -> None:
    if council.step.kind:
        raise RigError(f"The {council.step.kind} is still going on. Wait for it, or interrupt it with Esc.")


def _speak(council: Council, text: str) -> None:
    _refuse_if_in_step(council)
    store = council.store
    rig = council.rig
    room = council.room
    named = rooms.addressees(text, council.seats)[0] or [one for one in room.addressed if one in council.names]
    named = named or council.names
    title = room.title or " ".join(text.split())[:40].strip()
    room = rooms.save(store, room, addressed=tuple(named), title=title, research=False)
    if not council.room.research:
        rooms.say(store, rig, HUMAN, text, named)
        return
    rooms.post(store, rig, HUMAN, text, to=named)
    for name in named:
        room = rooms.give_turn(store, rig, room, name, Purpose.RESEARCH, HUMAN)


def _planner(council: Council, word: str) -> str:
    found = mentions.mentions(f"@{word.lstrip('@')}", council.seats)[0]
    if len(found) != 1:
        raise BadInput(f"Name one of {listed(map(speaker, council.names))}.")
    return found[0]


def _order(session: Session, council: Council, command: str, rest: str) -> str | None:
    store = session.store
    room = council.room
    if command in ("/caucus", "/draft", "/finalize"):
        _refuse_if_in_step(council)
    match command:
        case "/caucus" if not rest:
            raise BadInput("Say what to debate: /caucus TOPIC")
        case "/caucus" if len(council.names) < 2:
            raise RigError("A caucus needs two planners. Log in to a CLI of another family, then: /new")
        case "/caucus":
            council.room = rooms.save(store, room, title=room.title or " ".join(rest.split())[:40])
            council.caucus(rest)
        case "/draft" if rest not in ("", *map(str, range(MOST_REVIEWS + 1))):
            raise BadInput(f"Give the rounds of review as a number from 0 to {MOST_REVIEWS}.")
        case "/draft" if not store.posts.count(room.rig):
            raise RigError("There is nothing to plan yet. Say what you want first.")
        case "/draft":
            council.draft(int(rest or 2))
        case "/finalize" if not (council.folder / PLAN).exists():
            raise RigError("There is no draft yet. Run: /draft")
        case "/finalize":
            council.finalize()
        case "/lead" if rest:
            _refuse_if_in_step(council)
            lead = _planner(council, rest)
            rooms.save(store, room, lead=lead, appointed=True)
            council.tell(f"The user has made {speaker(lead)} the lead.")
        case "/lead":
            return f"The lead is {speaker(room.lead)}." if room.lead else "There is no lead yet. Choose one: /lead NAME"
        case "/rename":
            title = " ".join(accept(rest, "title", limit=200).split())
            return f"This session is now called {rooms.save(store, room, title=title).title}."
        case "/relay":
            names = [_planner(council, rest)] if rest else council.names
            for name in names:
                seats.relay(Session(session.context, None, actor=session.actor), name)
            return f"{listed(map(speaker, names))} will write a note, and go on from it in a fresh conversation."
        case "/permissions":
            return _permissions(council, rest.lower())
        case "/status":
            return _status(state(session, room.rig))
        case _:
            return HELP
    return None


def _permissions(council: Council, mode: str) -> str:
    if mode and mode not in PERMISSIONS:
        raise BadInput(f"There is no mode {mode}. {suggest(mode, PERMISSIONS)}")
    for seat in (seat for seat in council.seats if mode and seat.spec.permissions != mode):
        if seat.spec.headless and mode == "ask":
            raise RigError(f"{speaker(seat.name)} is headless, and has no dialogs to ask in.")
        relaunch = seat.relaunch or (LaunchCause.CHANGED if seat.launch else None)
        council.store.seats.update(seat, spec=seat.spec._replace(permissions=mode), relaunch=relaunch)
    modes = listed(f"{speaker(seat.name)}: {mode or seat.spec.permissions}" for seat in council.seats)
    guarded = f"The guard lets them read the repository, and write only {council.folder} and temporary files."
    return f"{modes}. " + (guarded if council.rig.rules.guard.on else "The team file has switched the guard off.")


def _status(council: CouncilView) -> str:
    lines = [
        f"{council['name']}: {council['title'] or 'untitled'}",
        f"Project: {council['repo']}",
        f"Plan's folder: {council['folder']}",
    ]
    lines += [f"  {path.name}" for path in sorted(Path(council["folder"]).glob("*.md"))]
    under_way = f". Under way: {council['step']}" if council["step"] else ""
    lines.append(f"Lead: {council['lead'] or 'not chosen'}{under_way}")
    for planner in council["planners"]:
        context = "" if planner["context"] is None else f", context {planner['context']:.0f}%"
        who = f"{planner['short']} ({planner['model'] or planner['family']})"
        lines.append(f"{who}: {planner['state']}{context}; {planner['reason']}")
    return "\n".join(lines)
