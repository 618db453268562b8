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

MAX_REVIEWS = 5
DEFAULT_REVIEWS = 2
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
    """Open a new or a saved session, and return its name. An empty `resume` means the latest."""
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
    """List every project, with its sessions."""
    sessions_of: dict[str, list[SavedSessionView]] = {}
    for rig, title in sessions.sessions(session):
        updated_at = iso(rooms.room_of(session.store, rig.name).updated_at)
        sessions_of.setdefault(rig.repo, []).append({"name": rig.name, "title": title, "updated_at": updated_at})
    sessions_of |= {rig.repo: [] for rig in session.store.rigs.all(RigKind.TEAM) if rig.repo not in sessions_of}
    return [{"project": Path(repo).name, "repo": repo, "sessions": sessions_of[repo]} for repo in sorted(sessions_of)]


@operation("interrupt the council")
def interrupt(session: Session, name: str) -> bool:
    return rooms.interrupt(session.store, session.rig(name), session.actor)


@operation("leave the council")
def leave(session: Session, name: str) -> bool:
    """Stop a session that nobody is using, and return whether its planners are still at work.

    Planners at work are left to finish, and so are those that another `rig plan` shows.
    """
    with session.store.transaction():
        is_busy = rooms.room_of(session.store, name).busy
        is_attended = any(files.is_locked(path) for path in session.home.screens(name).glob("*"))
        if not is_busy and not is_attended:
            rigs.down(session, name)
    return is_busy


@operation("speak in the council")
def enter(session: Session, name: str, line: str) -> EnteredView:
    """Take one line from the user: a message, or a /command."""
    rig = session.rig(name)
    line = accept(line, "message", limit=rooms.MAX_POST).strip()
    command, rest = _parse_command(line)
    if command in ("/quit", "/exit"):
        return {"notice": None, "session": None}
    if command in ("/new", "/resume", "/project"):
        return {"notice": None, "session": _switch_session(session, rig, command, rest)}
    if rig.state == RigState.DOWN and command not in ("/help", "/status", "/rename"):
        rig = sessions.open_session(session, None, rig, (), False)
    with session.store.transaction():
        council = Council(session.context, rig)
        notice = None
        if command:
            notice = _run_command(session, council, command, rest)
        else:
            _speak(council, line)
    session.wake()
    return {"notice": notice, "session": name}


def _parse_command(line: str) -> tuple[str | None, str]:
    """Split a line into its /command and the rest. A message has no command, even if it starts with a path."""
    match = re.fullmatch(r"(/\w+:?)(?:\s+(.*))?", line, re.DOTALL)
    if not match:
        return None, line
    command = match[1].lower().rstrip(":")
    known = [usage.split()[0] for usage in COMMANDS]
    if command not in (*known, "/exit"):
        raise BadInput(f"There is no command {match[1]}. {suggest(command, known)}")
    return command, match[2] or ""


def _switch_session(session: Session, rig: Rig, command: str, argument: str) -> str:
    """Open the session that /new, /resume or /project asks for, and return its name."""
    if command == "/resume":
        saved = sessions.find_saved(session, argument, Path(rig.repo), but=rig.name)
        return sessions.open_session(session, None, saved, (), False).name
    planners = [f"{seat.runtime}:{seat.spec.model or ''}" for seat in session.store.seats.all(rig.name)]
    if command == "/new":
        return open_session(session, None, rig.repo, planners)
    repos = {project["project"]: project["repo"] for project in list_projects(session)}
    folder = Path(session.folder or "/", Path(repos.get(argument, argument)).expanduser())
    if not argument or not folder.is_dir():
        raise BadInput(f"Give a project's name or a repository's path. {suggest(argument, repos)}")
    try:
        return open_session(session, None, str(folder), planners)
    except RigError as error:
        raise RigError(f"{error}\nOptions go on the command line: rig plan --repo {folder}") from None


def _refuse_during_step(council: Council) -> None:
    if council.step.kind:
        raise RigError(f"The {council.step.kind} is still going on. Wait for it, or interrupt it with Esc.")


def _speak(council: Council, text: str) -> None:
    """Post the user's message to the planners that it names, or else to those last addressed."""
    _refuse_during_step(council)
    store = council.store
    rig = council.rig
    room = council.room
    mentioned, _ = rooms.addressees(text, council.seats, rig.name)
    last_addressed = [name for name in room.addressed if name in council.names]
    addressees = mentioned or last_addressed or council.names
    title = room.title or " ".join(text.split())[:40].strip()
    room = rooms.save(store, room, addressed=tuple(addressees), title=title, research=False)
    if not council.room.research:
        rooms.say(store, rig, HUMAN, text, addressees)
        return
    rooms.post(store, rig, HUMAN, text, to=addressees)
    for name in addressees:
        room = rooms.give_turn(store, rig, room, name, Purpose.RESEARCH, HUMAN)


def _planner(council: Council, name: str) -> str:
    """Return the one planner that a name means."""
    matches = mentions.mentions(f"@{name.lstrip('@')}", council.seats, council.rig.name)[0]
    if len(matches) != 1:
        raise BadInput(f"Name one of {listed(map(speaker, council.names))}.")
    return matches[0]


def _run_command(session: Session, council: Council, command: str, rest: str) -> str | None:
    """Carry out a command within this session. Return what the user alone is told, if anything."""
    match command:
        case "/caucus":
            _start_caucus(council, rest)
        case "/draft":
            _start_draft(council, rest)
        case "/finalize":
            _start_finalizing(council)
        case "/lead" if rest:
            _appoint_lead(council, rest)
        case "/lead":
            lead = council.room.lead
            return f"The lead is {speaker(lead)}." if lead else "There is no lead yet. Choose one: /lead NAME"
        case "/rename":
            title = " ".join(accept(rest, "title", limit=200).split())
            room = rooms.save(session.store, council.room, title=title)
            return f"This session is now called {room.title}."
        case "/relay":
            return _relay(session, council, rest)
        case "/permissions":
            return _permissions(council, rest.lower())
        case "/status":
            return _status(state(session, council.room.rig))
        case _:
            return HELP
    return None


def _start_caucus(council: Council, topic: str) -> None:
    _refuse_during_step(council)
    if not topic:
        raise BadInput("Say what to debate: /caucus TOPIC")
    if len(council.names) < 2:
        raise RigError("A caucus needs two planners. Log in to a CLI of another family, then: /new")
    title = council.room.title or " ".join(topic.split())[:40]
    council.room = rooms.save(council.store, council.room, title=title)
    council.caucus(topic)


def _start_draft(council: Council, rounds: str) -> None:
    _refuse_during_step(council)
    if rounds and rounds not in [str(number) for number in range(MAX_REVIEWS + 1)]:
        raise BadInput(f"Give the rounds of review as a number from 0 to {MAX_REVIEWS}.")
    if not council.store.posts.count(council.room.rig):
        raise RigError("There is nothing to plan yet. Say what you want first.")
    council.draft(int(rounds or DEFAULT_REVIEWS))


def _start_finalizing(council: Council) -> None:
    _refuse_during_step(council)
    if not (council.folder / PLAN).exists():
        raise RigError("There is no draft yet. Run: /draft")
    council.finalize()


def _appoint_lead(council: Council, name: str) -> None:
    _refuse_during_step(council)
    lead = _planner(council, name)
    rooms.save(council.store, council.room, lead=lead, appointed=True)
    council.tell(f"The user has made {speaker(lead)} the lead.")


def _relay(session: Session, council: Council, name: str) -> str:
    planners = [_planner(council, name)] if name else council.names
    for planner in planners:
        seats.relay(Session(session.context, None, actor=session.actor), planner)
    return f"{listed(map(speaker, planners))} will write a note, and go on from it in a fresh conversation."


def _permissions(council: Council, mode: str) -> str:
    """Set the planners' permissions if a mode is given, and say what they now are."""
    if mode and mode not in PERMISSIONS:
        raise BadInput(f"There is no mode {mode}. {suggest(mode, PERMISSIONS)}")
    for seat in council.seats:
        if not mode or seat.spec.permissions == mode:
            continue
        if seat.spec.headless and mode == "ask":
            raise RigError(f"{speaker(seat.name)} is headless, and has no dialogs to ask in.")
        relaunch = seat.relaunch or (LaunchCause.CHANGED if seat.launch else None)
        council.store.seats.update(seat, spec=seat.spec._replace(permissions=mode), relaunch=relaunch)
    modes = listed(f"{speaker(seat.name)}: {mode or seat.spec.permissions}" for seat in council.seats)
    guarded = f"The guard lets them read the repository, and write only {council.folder} and temporary files."
    return f"{modes}. " + (guarded if council.rig.rules.guard.on else "The team file has switched the guard off.")


def _status(council: CouncilView) -> str:
    """Write the answer to /status."""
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
