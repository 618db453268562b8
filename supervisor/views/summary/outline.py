"""A summary in words, as sections of entries. The terminal, Markdown and the board each only lay these out."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from supervisor.model.rows import Ending, RowState
from supervisor.model.seats import SeatState
from supervisor.model.text import counted, excerpt, listed
from supervisor.views.missions import MissionView
from supervisor.views.summary.gathering import SummaryView
from supervisor.views.summary.landed import LandedView, files_in_words, who
from supervisor.views.summary.second_look import Concern
from supervisor.views.summary.waiting import RankedAskView, StuckView

ENDINGS = {
    Ending.LANDED: "landed",
    Ending.WITH_MISSION: "landed within a mission",
    Ending.ON_MISSION_BRANCH: "only on a mission's branch",
    Ending.NOTHING_TO_LAND: "done with nothing to land",
    Ending.NOT_NEEDED: "not needed",
    Ending.CANCELLED: "cancelled",
}
CONCERNS = {
    Concern.WITNESS: "a witness's failure",
    Concern.WAIVED_GATE: "waived gates",
    Concern.CHANGED_TESTS: "changed tests",
    Concern.ASSUMPTION: "assumptions",
    Concern.GAP: "gaps",
    Concern.ROUNDS: "many rounds",
    Concern.FLAKE: "flaky checks",
    Concern.NOT_NEEDED: "rows not needed",
    Concern.FOLLOW_UP: "rows that seats filed",
    Concern.RULE: "new rules",
}
FEW = 8  # A section with more entries may be shown only in part.


class Detail(NamedTuple):
    label: str
    text: str


class Entry(NamedTuple):
    text: str
    details: tuple[Detail, ...] = ()
    row: int | None = None  # The row that it is the title of.


class Section(NamedTuple):
    title: str
    entries: list[Entry]
    note: str = ""


class Outline(NamedTuple):
    rig: str
    since: str
    headline: list[str]
    needs_you: Section
    stuck: Section
    second_look: Section
    left: Section
    landed: list[Section]  # One for each mission.

    @property
    def title(self) -> str:
        return f"{self.rig} since {self.since}"

    @property
    def sections(self) -> list[Section]:
        """List those that have anything to say. What may need the user is first, and the longest part is last."""
        every = [self.needs_you, self.stuck, self.second_look, self.left, *self.landed]
        return [section for section in every if section.entries]


def outline(view: SummaryView, *, brief: bool = False) -> Outline:
    """Put a summary into words. A `brief` one has only the start of each section."""
    since = datetime.fromisoformat(view["since"]).astimezone()
    asks = Section("Needs you", [_ask(ask) for ask in view["asks"]])
    sections = [asks, _stuck(view), _second_look(view), _left(view), *_landed(view)]
    needs_you, stuck, second_look, left, *landed = map(_start_of, sections) if brief else sections
    return Outline(
        view["rig"],
        f"{since:%a} {since.day} {since:%b %H:%M %Z}",
        [_counts(view), _finished(view), f"Cost: {view['spent']['text']}."],
        needs_you,
        stuck,
        second_look,
        left,
        landed,
    )


def _start_of(section: Section) -> Section:
    more = len(section.entries) - FEW
    if more <= 0:
        return section
    return section._replace(entries=[*section.entries[:FEW], Entry(f"And {more} more. See: rig summary")])


def _counts(view: SummaryView) -> str:
    asks = len(view["asks"])
    needs = f"{counted(asks, 'ask')} for you" if asks else "No asks for you"
    rows = f"{counted(sum(view['row_states'].values()), 'row')} open"
    if view["stuck"]:
        rows += f", {len(view['stuck'])} of them stuck"
    return f"{needs}. {rows}. {view['rig']} is {view['state']}, with {counted(view['working'], 'seat')} at work."


def _finished(view: SummaryView) -> str:
    counts = view["finished"]
    parts = [f"{counts[ending]} {words}" for ending, words in ENDINGS.items() if counts[ending]]
    if not parts:
        return "No row has finished."
    return f"{counted(sum(counts.values()), 'row')} finished: {', '.join(parts)}{_since_reverted(view['reverted'])}."


def _since_reverted(count: int) -> str:
    return f"; {count} since reverted" if count else ""


def waiting_behind(count: int) -> str:
    return f"{counted(count, 'row')} {'waits' if count == 1 else 'wait'}"


def _ask(ask: RankedAskView) -> Entry:
    about = [f"row {ask['row']}"] if ask["row"] else []
    if ask["seat"]:
        about.append(who(ask["seat"]))
    heading = f"Ask {ask['id']} ({', '.join(about)})" if about else f"Ask {ask['id']}"
    details = []
    if ask["rows_waiting"]:
        numbers = listed(ask["waiting"][:8]) + (", ..." if ask["rows_waiting"] > 8 else "")
        details.append(Detail("Behind it", f"{waiting_behind(ask['rows_waiting'])}: {numbers}"))
    if ask["answerable"]:
        options = f" ({' / '.join(excerpt(option, 60) for option in ask['options'])})" if ask["options"] else ""
        details.append(Detail("Answer", f"rig answer {ask['id']} TEXT{options}"))
    return Entry(f"{heading}: {excerpt(ask['text'], 300)}", tuple(details))


def _stuck(view: SummaryView) -> Section:
    entries = [Entry(reason) for reason in view["halts"]]
    closed = [account for account in view["accounts"] if account["closed_until"]]
    entries += [Entry(f"{account['text']} Its work goes on by itself then.") for account in closed]
    told_of = {name for account in closed for name in account["seats"]}
    for seat in view["troubled"]:
        if seat["name"] in told_of and seat["state"] == SeatState.LIMITED:
            continue
        reason = excerpt(seat["reason"].partition("\n")[0], 160)
        entries.append(Entry(f"{who(seat['name'])} is {seat['state']}: {reason}"))
    alike: dict[str, list[StuckView]] = {}
    for stuck in view["stuck"]:
        if not stuck["ask"]:
            alike.setdefault(stuck["reason"], []).append(stuck)
    entries += map(_stuck_rows, alike.values())
    for_user = [stuck["id"] for stuck in view["stuck"] if stuck["ask"]]
    if for_user:
        entries.append(Entry(f"Stuck on the asks above: {_rows(sorted(for_user))}"))
    return Section("Stuck", entries)


def _rows(numbers: list[int]) -> str:
    return listed(f"row {number}" for number in numbers)


def _stuck_rows(alike: list[StuckView]) -> Entry:
    """Tell of rows that are stuck for the same reason."""
    first, *others = alike
    details = []
    if first["rows_waiting"]:
        details.append(Detail("Behind it", waiting_behind(first["rows_waiting"])))
    if others:
        details.append(Detail("Likewise", _rows([stuck["id"] for stuck in others])))
    return Entry(f"Row {first['id']} ({excerpt(first['summary'], 60)}) {first['reason']}", tuple(details))


def _second_look(view: SummaryView) -> Section:
    entries = [Entry(concern["text"]) for concern in view["second_look"]]
    kinds = Counter(concern["kind"] for concern in view["second_look"])
    note = ", ".join(f"{count} on {CONCERNS[Concern(kind)]}" for kind, count in kinds.items())
    return Section("Worth a second look", entries, note if len(entries) > FEW else "")


def _left(view: SummaryView) -> Section:
    entries = []
    counts = view["row_states"]
    if counts:
        states = [f"{counts[state]} {state}" for state in RowState if state in counts]
        entries.append(Entry(f"Open rows: {', '.join(states)}"))
    entries += [_mission(each, view["reverted_in_missions"].get(each["name"], 0)) for each in view["missions"]]
    for row in view["in_progress"]:
        owner = f", with {who(row['owner'])}" if row["owner"] else ""
        entries.append(Entry(f"Row {row['id']} is at {row['stage']}{owner}: {excerpt(row['summary'], 100)}"))
    if view["check"]:
        entries.append(Entry(view["check"]["text"]))
    return Section("Left to do" if counts else "Nothing is left to do", entries)


def _mission(mission: MissionView, reverted: int) -> Entry:
    text = f"Mission {mission['name']}: {mission['done']} of {mission['total']} rows done"
    if reverted:
        text += f", {reverted} of them since reverted"
    return Entry(f"{text}; {mission['branch']['text']}" if mission["branch"] else text)


def _landed(view: SummaryView) -> list[Section]:
    by_number = {row["id"]: row for row in (*view["landed"], *view["landed_in_missions"])}
    groups = view["landed_by_mission"]
    sections = []
    for group in groups:
        title = "Landed"
        if group["mission"]:
            title = f"Landed in {group['mission']}"
        elif len(groups) > 1:
            title = "Landed in no mission"
        rows = [by_number[number] for number in group["rows"]]
        reverted = sum(row["reverted_by"] is not None for row in rows)
        note = f"{counted(len(rows), 'row')}{_since_reverted(reverted)}; {group['cost']['text']}"
        sections.append(Section(title, [_landed_row(row) for row in rows], note))
    counts = view["finished"]
    untold = counts[Ending.LANDED] + counts[Ending.WITH_MISSION] + counts[Ending.ON_MISSION_BRANCH] - len(by_number)
    if untold > 0:
        entry = Entry(f"{counted(untold, 'more row')}. See: rig queue list --state done")
        sections.append(Section("Landed earlier", [entry]))
    return sections


def _landed_row(row: LandedView) -> Entry:
    title = f"{row['summary']} ({row['caveat']})" if row["caveat"] else row["summary"]
    story = row.get("story")
    if not story:
        return Entry(title, row=row["id"])
    details = [
        Detail("Asked", story["asked"] or ""),
        Detail("Changed", story["changed"] or ""),
        Detail("Files", files_in_words(story)),
        Detail("Evidence", "; ".join(story["evidence"])),
        Detail("Cost", story["cost"]["text"]),
    ]
    return Entry(title, tuple(detail for detail in details if detail.text), row["id"])
