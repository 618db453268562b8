"""All that rig asks of a forge. Nothing outside a forge's own folder knows its API."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from supervisor.forge.addresses import Address
from supervisor.model.errors import RigError
from supervisor.model.forge import (
    Check,
    Issue,
    Mergeable,
    MergeMethod,
    Policy,
    PullRemark,
    PullRequest,
    QueuePlace,
)
from supervisor.model.settings import Via
from supervisor.model.text import iso

TIMEOUT = 60
MOST_ENTRIES = 3000  # Of one list.
LEAST_PAUSE = 60  # For a rate limit that names no time.
REMEMBERED = 2000


class ForgeError(RigError):
    """A request failed. Nothing is known from that, unless `code` is the forge's own refusal."""

    def __init__(self, text: str, code: int = 0) -> None:
        super().__init__(text)
        self.code = code

    @property
    def is_refusal(self) -> bool:
        """Whether the request surely did nothing, and would fare no better later."""
        return 400 <= self.code < 500 and self.code not in (408, 429)


class Limited(ForgeError):
    """The forge's rate limit is used up."""

    def __init__(self, text: str) -> None:
        super().__init__(text, 429)


class NotAnIssue(ForgeError):
    """The number is a pull request's. Forges number both alike."""


class NotMerged(ForgeError):
    """The forge would not merge a pull request, for a reason that needs no person."""

    def __init__(self, text: str, mergeable: Mergeable) -> None:
        super().__init__(text, 409)
        self.mergeable = mergeable


class Reply(NamedTuple):
    code: int
    headers: Mapping[str, str]
    body: bytes


class ForgeMemory:
    """What is worth remembering from one job to the next."""

    def __init__(self) -> None:
        self.replies: dict[tuple[str | None, str], Reply] = {}  # To be confirmed by their ETags.
        self.policies: dict[tuple[str, str], tuple[float, Policy]] = {}  # By remote and branch, with when it was read.
        self.paused_until = 0.0

    def remember(self, key: tuple[str | None, str], reply: Reply) -> None:
        self.replies.pop(key, None)
        self.replies[key] = reply
        for old in list(self.replies)[:-REMEMBERED]:
            self.replies.pop(old, None)

    @property
    def pause(self) -> str:
        """Why no request may be sent now. It is empty if one may."""
        if time.time() >= self.paused_until:
            return ""
        return f"the forge's rate limit is used up until {iso(self.paused_until)}"


@contextmanager
def as_documented() -> Iterator[None]:
    """Turn the errors of reading an unexpected reply into a ForgeError."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise ForgeError(f"The forge's reply is not as documented: {error!r}") from None


class Tolerating:
    """Ends a block quietly if the forge answers with one of these codes, as `suppress` does for a class."""

    def __init__(self, *codes: int) -> None:
        self.codes = codes

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return isinstance(error, ForgeError) and error.code in self.codes


def too_many(what: str) -> ForgeError:
    return ForgeError(f"{what} has {MOST_ENTRIES:,} entries or more, which is past what rig reads")


class Forge(ABC):
    """One repository on a forge, for one short job. It reads nothing twice until it writes, or is told to `forget`.

    Every method raises ForgeError if the forge cannot be asked or refuses.
    """

    via: Via

    def __init__(self, address: Address, memory: ForgeMemory) -> None:
        self.address = address
        self.memory = memory
        self.name = address.name  # As the remote has it, which is the old name after a rename.
        self._former_names: dict[str, bool] = {}

    @abstractmethod
    def forget(self) -> None:
        """Have what was read so far read again."""

    # The repository.

    @abstractmethod
    def current_name(self) -> str:
        """Return `owner/name` as it is now."""

    @abstractmethod
    def name_now(self, name: str) -> str:
        """Return the present name of the repository that has or had this one. Code 404 says that there is none."""

    def is_known_as(self, name: str) -> bool:
        """Say whether a name in lower case leads to this repository, as its old one does after a rename."""
        if name in (self.name.lower(), self.current_name().lower()):
            return True
        if name not in self._former_names:
            try:
                self._former_names[name] = self.name_now(name) == self.current_name()
            except ForgeError as error:
                if not error.is_refusal:
                    raise
                self._former_names[name] = False
        return self._former_names[name]

    @abstractmethod
    def require_usable(self, base: str, *, to_merge: bool) -> None:
        """Raise a refusal, with what to do about it, if our login could not take a pull request to this branch."""

    def warnings(self, base: str) -> list[str]:
        """Say what else about this forge's settings, or our login, will get in the way."""
        return []

    @abstractmethod
    def policy(self, base: str) -> Policy: ...

    @abstractmethod
    def is_protected(self, branch: str) -> bool: ...

    @abstractmethod
    def is_collaborator(self, user: str) -> bool:
        """Say whether a user may push."""

    @abstractmethod
    def is_insider(self, user: str) -> bool:
        """Say whether a user who may not push was let into the project, as all who can see a private one were."""

    def url_of(self, fork: str) -> str:
        """Return a fork's URL, in the same form as the user's own remote."""
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", fork):
            raise ForgeError("The fork that the pull request comes from is gone, so nothing can be pushed to it")
        return fork.join(self.address.url.rsplit(self.name, 1))

    # Issues.

    @abstractmethod
    def issues(self, label: str, *, closed_too: bool = False) -> list[Issue]:
        """List the issues that have a label, oldest first."""

    @abstractmethod
    def issue(self, number: int) -> Issue:
        """Read an issue. Raise NotAnIssue for a pull request, and code 404 if there is neither."""

    @abstractmethod
    def comment(self, number: int, body: str) -> None:
        """Comment on an issue or a pull request."""

    @abstractmethod
    def comments(self, number: int) -> list[PullRemark]:
        """List the conversation of an issue or a pull request, oldest first."""

    @abstractmethod
    def close_issue(self, number: int, *, completed: bool = True) -> None: ...

    @abstractmethod
    def was_unlabelled(self, number: int, label: str) -> bool:
        """Say, of an issue that lacks a label, whether that was taken off it, and not itself renamed or deleted."""

    @abstractmethod
    def reopened_at(self, number: int) -> float:
        """Return when an issue was last reopened, or 0 if it never was."""

    @abstractmethod
    def labels(self) -> list[str]:
        """Name the repository's own labels."""

    def issue_prefix(self) -> str:
        return f"{self.via}:{self.current_name().lower()}#"

    def issue_key(self, number: int) -> str:
        """Return the key for a row that is made from an issue. The pull request of such a row closes the issue."""
        return f"{self.issue_prefix()}{number}"

    def issue_of(self, key: str | None) -> int | None:
        """Return the number of the issue that a row's key names, if it is one of this repository."""
        match = re.fullmatch(rf"{self.via}:([\w.-]+/[\w.-]+)#(\d+)", key or "", re.ASCII)
        if match and self.is_known_as(match[1]):
            return int(match[2])
        return None

    # Pull requests.

    @abstractmethod
    def pull(self, number: int) -> PullRequest: ...

    @abstractmethod
    def pull_from(self, branch: str, base: str) -> PullRequest | None:
        """Find the pull request from a branch of this repository, whatever has become of it."""

    @abstractmethod
    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest: ...

    @abstractmethod
    def describe(self, number: int, body: str) -> None:
        """Replace a pull request's body."""

    @abstractmethod
    def close(self, number: int) -> None:
        """Close a pull request without merging it. Its branch stays."""

    @abstractmethod
    def reviews(self, number: int) -> list[PullRemark]:
        """List the submitted reviews and the replies in their threads, oldest first."""

    def remarks(self, number: int) -> list[PullRemark]:
        return self.reviews(number) + self.comments(number)

    @abstractmethod
    def request_review(self, number: int, reviewer: str) -> None:
        """Ask for a review. It does nothing if that user cannot be asked."""

    @abstractmethod
    def merge(self, number: int, head: str, method: MergeMethod, message: str) -> None:
        """Merge a pull request, provided that this is still its head. Raise NotMerged if it is not."""

    # Checks.

    @abstractmethod
    def checks(self, commit: str) -> list[Check]:
        """List a commit's checks. Of two with the same name, author and suite, the later replaces the earlier."""

    @abstractmethod
    def required(self, base: str, commit: str) -> set[str]:
        """Name the checks that a commit needs in order to be merged into a branch."""

    @abstractmethod
    def set_status(self, commit: str, context: str, description: str, *, passed: bool = True) -> None:
        """Set a commit status to success, or else to pending."""

    def log(self, check: Check) -> str:
        """Return the end of a failed check's log, if the forge has it."""
        return ""

    # Only a forge whose `policy` can have a merge queue needs these.

    def queue_place(self, number: int) -> QueuePlace:
        return QueuePlace()

    def enqueue(self, number: int, head: str) -> None:
        raise NotImplementedError

    def dequeue(self, number: int) -> None:
        raise NotImplementedError
