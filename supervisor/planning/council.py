"""The council's long steps: a caucus, a draft with its reviews, and finalizing.

A step gives some planners a turn, and goes on when all have answered. All that it knows is in the room's record, so the
screen, the supervisor or a planner can be killed at any point.
"""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

from supervisor.context import Context
from supervisor.host import files
from supervisor.imports.upload import of_text
from supervisor.model.errors import BadInput
from supervisor.model.names import CAUCUS, HUMAN, MAIN, SUPERVISOR
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rooms import CouncilStep, Purpose, RoomChanges, RoomTurn, StepKind
from supervisor.model.text import counted
from supervisor.planning import rooms
from supervisor.planning.rooms import speaker
from supervisor.rules import mentions
from supervisor.spec import prompts
from supervisor.spec.document import read_text

PLAN = "implementation-plan.md"
CHECKPOINT = "checkpoint.md"
MAX_FIXES = 2
MOST_POSTS = 10_000


class Council:
    """A council's room and planners. Make a new one in each transaction."""

    def __init__(self, context: Context, rig: Rig) -> None:
        self.store = context.store
        self.rig = rig
        self.room = rooms.room_of(context.store, rig.name)
        self.seats = [seat for seat in context.store.seats.all(rig.name) if seat.is_agent]
        self.names = [seat.name for seat in self.seats]
        self.folder = context.home.plan(rig.name)

    @property
    def step(self) -> CouncilStep:
        return self.room.step

    @property
    def lead(self) -> str:
        return self.room.lead if self.room.lead in self.names else self.names[0]

    def tell(self, text: str, channel: str = MAIN) -> None:
        """Post in the room as the supervisor."""
        rooms.post(self.store, self.rig, SUPERVISOR, text, channel)

    def ask(self, names: Sequence[str], purpose: Purpose, step: CouncilStep, **values: Any) -> None:
        """Save the step, and give each of these planners a turn."""
        self.room = rooms.save(self.store, self.room, step=step._replace(phase=purpose))
        values |= {"step": step, "plan": self.folder / PLAN, "planners": list(map(speaker, self.names))}
        for name in names:
            self.room = rooms.give_turn(self.store, self.rig, self.room, name, purpose, **values)

    def finish(self, text: str, **changes: Unpack[RoomChanges]) -> None:
        """End the step with a closing post."""
        self.tell(text)
        changes["step"] = CouncilStep()
        self.room = rooms.save(self.store, self.room, **changes)

    def hear(self, turn: RoomTurn, answer: str | None) -> None:
        """Post a planner's answer, and keep it with the step."""
        if answer and answer.strip():
            channel = CAUCUS if self.step.kind == StepKind.CAUCUS else MAIN
            rooms.post(self.store, self.rig, turn.seat, answer.strip(), channel)
            answers = self.step.answers | {turn.seat: answer.strip()}
            self.room = rooms.save(self.store, self.room, step=self.step._replace(answers=answers))

    def go_on(self) -> None:
        """Take the step's next turns, once everyone has answered."""
        if self.room.turns_under_way:
            return
        match self.step.kind:
            case StepKind.CAUCUS:
                self._continue_caucus()
            case StepKind.DRAFT:
                self._continue_draft()
            case StepKind.FINALIZING:
                self._continue_finalizing()

    def caucus(self, topic: str) -> None:
        """Start a caucus. The first round is blind, so that nobody is anchored by another's view."""
        rooms.post(self.store, self.rig, SUPERVISOR, f"The planners go into caucus on: {topic}", caucus_topic=topic)
        self.tell(f"Round 1: {topic}", CAUCUS)
        self.ask(self.names, Purpose.OPENING, CouncilStep(StepKind.CAUCUS, topic=topic, round=1))

    def _continue_caucus(self) -> None:
        """Start the next turns of a caucus. One planner words a recommendation, and then all judge those words."""
        step = self.step
        proposer = self.names[step.round % len(self.names)]
        if step.phase == Purpose.PROPOSE and proposer in step.answers:
            self.ask(
                [name for name in self.names if name != proposer], Purpose.RESPOND, step, proposer=speaker(proposer)
            )
            return
        positions = {name: mentions.position(step.answers.get(name), self.seats) for name in self.names}
        if not step.answers:
            self.finish("The caucus has ended with no recommendation, because a planner did not answer.")
        elif not mentions.settled(positions, step.round):
            self.tell(f"Round {step.round + 1}", CAUCUS)
            following = step._replace(round=step.round + 1, answers={})
            self.ask([self.names[following.round % len(self.names)]], Purpose.PROPOSE, following)
        else:
            self._conclude_caucus(proposer, positions)

    def _conclude_caucus(self, proposer: str, positions: dict[str, mentions.Position]) -> None:
        """Post the recommendation and the votes. The elected planner leads, unless the user has appointed one."""
        elected = None if self.room.appointed else mentions.elected(positions)
        values = {
            "step": self.step,
            "proposer": speaker(proposer),
            "recommendation": mentions.recommendation(self.step.answers[proposer]),
            "agreed": [speaker(name) for name, position in positions.items() if position.agrees],
            "dissents": {speaker(name): position.why for name, position in positions.items() if not position.agrees},
            "votes": {speaker(name): speaker(position.lead or "nobody") for name, position in positions.items()},
            "elected": speaker(elected) if elected else None,
            "lead": speaker(self.room.lead) if self.room.lead else None,
        }
        summary = prompts.compose(self.rig, "rooms/outcome", values)
        self.finish(summary, lead=elected or self.room.lead, outcomes=(*self.room.outcomes, summary)[-20:])

    def draft(self, rounds: int) -> None:
        """Have the lead draft the plan, with so many rounds of review."""
        if len(self.names) <= 1:
            rounds = 0  # Nobody could review it.
        self.tell(f"{speaker(self.lead)} drafts the plan. Rounds of review: {rounds}.")
        self.room = rooms.save(self.store, self.room, lead=self.lead)
        step = CouncilStep(StepKind.DRAFT, topic=self._digest(), rounds=rounds)
        self.ask([self.lead], Purpose.DRAFT, step, exists=(self.folder / PLAN).exists())

    def _digest(self) -> str:
        return hashlib.sha256(files.last_bytes(self.folder / PLAN, 1 << 20)).hexdigest()

    def _count_tasks(self) -> int | None:
        """Count the plan's tasks. If it cannot be read, ask the lead to fix it or end the step, and return None."""
        from supervisor.imports.markdown import plan as markdown_plan  # Late, as it loads a Markdown parser.

        try:
            if self.lead not in self.step.answers and not (self.folder / PLAN).exists():
                raise BadInput(f"{speaker(self.lead)} did not write it")
            return len(markdown_plan.read(of_text(read_text(self.folder / PLAN), PLAN)).items)
        except BadInput as error:
            if self.step.mends < MAX_FIXES:
                self.ask([self.lead], Purpose.FIX, self.step._replace(mends=self.step.mends + 1), problem=str(error))
            else:
                self.finish(f"There is still no plan that can be read: {error}")
            return None

    def _continue_draft(self) -> None:
        """After the lead has written, start a review or finish. After a review, pass it to the lead or finish."""
        step = self.step
        reviewers = [name for name in self.names if name != self.lead]
        if step.phase == Purpose.REVIEW:
            self._take_reviews(reviewers)
            return
        if step.phase == Purpose.DRAFT and step.topic == self._digest() and (self.folder / PLAN).exists():
            self.tell(f"{speaker(self.lead)} has left the plan as it was.")
        count = self._count_tasks()
        if not count:
            return
        if step.round < step.rounds:
            self.tell(f"Review {step.round + 1} of {step.rounds}, of {counted(count, 'task')}.")
            self.ask(reviewers, Purpose.REVIEW, step._replace(round=step.round + 1, answers={}))
        else:
            self.finish(f"The draft has {counted(count, 'task')}, and is in {self.folder / PLAN}. Next: /finalize")

    def _take_reviews(self, reviewers: Sequence[str]) -> None:
        step = self.step
        for name, comments in step.answers.items():
            files.write(self._next_review_file(speaker(name)), f"{comments}\n", 0o644)
        if step.round < step.rounds and step.answers:
            self.ask([self.lead], Purpose.REVISE, step._replace(answers={}, mends=0), reviews=self._reviews())
            return
        silent = [speaker(name) for name in reviewers if name not in step.answers]
        missing = f" {', '.join(silent)} gave no review." if silent else ""
        self.finish(f"The draft and its comments are in {self.folder}.{missing} Next: /finalize")

    def _reviews(self) -> list[Path]:
        return sorted(self.folder.glob("review-*.md"))

    def _next_review_file(self, by: str) -> Path:
        """Return a new file for a planner's comments. A second /draft adds to those that are there."""
        return self.folder / f"review-{len(list(self.folder.glob(f'review-*-{by}.md'))) + 1}-{by}.md"

    def finalize(self) -> None:
        self.tell(f"{speaker(self.lead)} answers the comments and settles the plan.")
        self.ask([self.lead], Purpose.FINALIZE, CouncilStep(StepKind.FINALIZING), reviews=self._reviews())

    def _continue_finalizing(self) -> None:
        """Write the checkpoint and archive the reviews, once the lead has answered them."""
        if self.step.phase == Purpose.FINALIZE:
            if self.lead not in self.step.answers:
                self.finish("The plan was not finalized, because the lead did not answer. Its comments stay.")
                return
            self.room = rooms.save(self.store, self.room, step=self.step._replace(topic=self.step.answers[self.lead]))
        count = self._count_tasks()
        if not count:
            return
        archive = self.folder / "archive" / time.strftime("%Y%m%d-%H%M%S")
        values = {
            "room": self.room,
            "plan": PLAN,
            "tasks": count,
            "lead": speaker(self.lead),
            "answer": self.step.topic,
        }
        values["archive"] = archive.relative_to(self.folder) if self._reviews() else None
        files.write(self.folder / CHECKPOINT, prompts.compose(self.rig, "rooms/checkpoint", values) + "\n", 0o644)
        for path in self._reviews():
            files.write(archive / "answers.md", f"{self.step.topic}\n", 0o644)
            path.rename(archive / path.name)
        self.finish(
            f"The plan has {counted(count, 'task')}: {self.folder / PLAN}\nTo see its rows and start: rig plan approve"
        )


def request_behind(context: Context, repo: str, plan: str) -> list[Remark]:
    """List what the user said in the session whose plan this is. A copy of its file counts too."""
    for rig in reversed(context.store.rigs.all(RigKind.COUNCIL)):
        path = context.home.plan(rig.name) / PLAN
        with suppress(BadInput):  # Another session's file that cannot be read is no fault of this plan's.
            if rig.repo == repo and path.is_file() and read_text(path).split() == plan.split():
                return _said_by_user(context, rig)
    return []


def _said_by_user(context: Context, rig: Rig) -> list[Remark]:
    requests = []
    for post in context.store.posts.following(rig.name, 0, MOST_POSTS):
        if post.caucus_topic or post.sender == HUMAN:
            text = f"/caucus {post.caucus_topic}" if post.caucus_topic else post.text
            requests.append(Remark(RemarkKind.REQUEST, HUMAN, text, post.at, "the council", source=f"post {post.id}"))
    return requests


def advance(context: Context, rig: Rig) -> None:
    """Bring back the answers that have come to any busy room, and take the council's next step."""
    store = context.store
    with store.transaction():
        for turn, answer in rooms.collect(store, rig, rooms.room_of(store, rig.name)):
            if turn.purpose in (Purpose.CHAT, Purpose.RESEARCH, Purpose.NEWS) and answer is not None:
                rooms.post_answer(store, rig, turn, answer)
            elif answer is not None:
                Council(context, rig).hear(turn, answer)
        Council(context, rig).go_on()
