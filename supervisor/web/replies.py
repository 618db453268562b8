"""What the API returns, for the OpenAPI document. The objects themselves are made by the operations."""

from typing import Any

from pydantic import BaseModel

from supervisor.model.asks import AskState
from supervisor.model.messages import MessageState
from supervisor.model.rigs import RigKind, RigState
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState


class Error(BaseModel):
    error: str


class Health(BaseModel):
    ok: bool


class TrunkCheck(BaseModel):
    command: str
    text: str
    passed: bool | None
    commit: str | None
    at: str | None
    seconds: float | None
    tests_run: int | None
    tests_failed: int | None
    tests_skipped: int | None


class Rig(BaseModel):
    name: str
    kind: RigKind
    state: RigState
    repo: str
    trunk: str
    seats: int
    seat_states: dict[str, int]
    rows: int
    row_states: dict[str, int]
    asks: int
    check: TrunkCheck | None


class Supervisor(BaseModel):
    pid: int | None
    log: str


class Status(BaseModel):
    version: str
    supervisor: Supervisor
    rigs: list[Rig]
    last_event: int


class Seat(BaseModel):
    name: str
    rig: str
    role: str
    runtime: str
    model: str | None
    host: str | None
    family: str | None
    state: SeatState
    reason: str
    since: str
    row: int | None
    worktree: str
    port: int
    pid: int | None
    conversation: str | None


class Hold(BaseModel):
    by: str
    reason: str


class Row(BaseModel):
    id: int
    rig: str
    summary: str
    body: str
    flow: str
    stage: str
    state: RowState
    reason: str | None
    owner: str | None
    created_by: str
    authors: list[str]
    priority: str
    scope: list[str]
    after: list[int]
    mission: str | None
    slice: str | None
    key: str | None
    contract: dict[str, str]
    criteria: list[str]
    base: str
    branch: str | None
    head: str | None
    merged: str | None
    not_needed: bool
    holds: list[Hold]
    verify: list[str]
    created_at: str
    moved_at: str


class Message(BaseModel):
    id: int
    seat: str
    sender: str
    state: MessageState
    reason: str | None
    settled: bool
    row: int | None
    files: list[str]
    text: str
    answer: str | None
    created_at: str
    delivered_at: str | None
    answered_at: str | None


class Spawned(BaseModel):
    name: str
    rig: str
    message: Message | None
    row: int | None


class Ask(BaseModel):
    id: int
    rig: str
    kind: str
    state: AskState
    seat: str | None
    row: int | None
    text: str
    options: list[str]
    answerable: bool
    with_lead: str | None
    answer: str | None
    answered_by: str | None
    created_at: str
    closed_at: str | None


class Post(BaseModel):
    id: int
    rig: str
    sender: str
    to: list[str]
    text: str
    at: str


class Room(BaseModel):
    rig: str
    posts: list[Post]
    waiting_for: list[str]


class Event(BaseModel):
    id: int
    at: str
    type: str
    actor: str
    rig: str | None
    seat: str | None
    row: int | None
    data: dict[str, Any]
