"""Judging each version of each file, and each message: credentials, sizes and conflict markers."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from supervisor.commit_checks.case import Case
from supervisor.commit_checks.lineage import Lineage
from supervisor.commit_checks.trunk_contents import TrunkContents
from supervisor.guard import files as guarded
from supervisor.guard.patterns import covered
from supervisor.guard.policy import Policy
from supervisor.host import scanner
from supervisor.host.git import lfs
from supervisor.host.git.history import LINK, Change, History
from supervisor.model.findings import MAX_FILE, Finding, Kind
from supervisor.rules import contents

PIECE = 16 << 20
OVERLAP = 1 << 17
MOST_FINDINGS = 200  # Past this the branch needs fixing anyway, and each one costs a look at the trunk's history.


class Files:
    """One pass over what the commits write, with one file in memory at a time."""

    def __init__(self, history: History, case: Case, lineage: Lineage, trunk: TrunkContents) -> None:
        self.history = history
        self.case = case
        self.lineage = lineage
        self.trunk = trunk
        guard = case.rules.guard
        self._policy = Policy(case.repo, protect=list(guard.protect), allow=list(guard.allow))
        self._known = [(os.fsencode(part), value) for value in case.secrets for part in contents.telling_parts(value)]
        self._on_trunk = lru_cache(maxsize=1)(self._read_from_trunk)
        self._suspects: dict[str, dict[str, tuple[Finding, Change | None]]] = {}  # By value, and then by path.
        self.pointers: list[tuple[Change, str]] = []  # LFS pointers whose objects are not here.

    def judge(self, changes: Sequence[Change]) -> list[Finding]:
        """Judge every version of every file that the commits write, and the commits' messages."""
        written = [change for change in changes if change.new and change.new.is_file]
        sizes = self.history.sizes({change.new.id for change in written if change.new})
        findings: list[Finding] = []
        for change in written:
            assert change.new
            findings += self._judge_file(change, sizes[change.new.id])
            if len(findings) > MOST_FINDINGS:
                break
        for change in changes:
            if change.new and not change.new.is_file:
                target = self.history.read(change.new.id) if change.new.mode == LINK else b""
                self._look_for_secrets(target, change.commit, change)
        for commit in self.lineage.own:
            self._look_for_secrets(self.history.words(commit), commit, None)
        return findings + list(self._secrets())

    def _judge_file(self, change: Change, size: int) -> Iterator[Finding]:
        assert change.new
        commit = change.commit
        path = change.path
        if size > MAX_FILE:
            if not self.trunk.has_had(path, change.new):
                yield Finding(Kind.LARGE, commit, path, f"{size / (1 << 20):.1f} MB")
            return
        data = self._content(change, self.history.read(change.new.id))
        protected = guarded.is_protected(self._policy, f"{self.case.repo}/{path}", data) or self._is_private_copy(path)
        if protected and data.strip() and not self.trunk.at(path) and not self._is_from_trunk(change):
            yield Finding(Kind.PROTECTED, commit, path)
            return
        text = contents.searchable(data)
        # A file can begin as UTF-16 does, and have had a line of plain text added to it.
        self._look_for_secrets(data if text is data else data + b"\n" + text, commit, change)
        if protected and guarded.is_dotenv(path):
            for name, value in contents.secret_settings(text.decode(errors="replace")):
                self._suspect(value, f"what looks like a secret, in {name}", commit, change)
        markers = contents.conflict_markers(data)
        if markers and not self._had_markers(path, markers) and not self.trunk.has_had(path, change.new):
            yield Finding(Kind.MARKERS, commit, path)

    def _is_private_copy(self, path: str) -> bool:
        """Say whether this is a file that is copied into worktrees, and that the user has kept out of git."""
        return path in self.case.copied and not covered(path, self._policy.allow) and self.history.git.ignores(path)

    def _is_from_trunk(self, change: Change) -> bool:
        """Say whether the trunk has or had this content. A file that the user has since told git to ignore is not."""
        assert change.new
        if self.trunk.has(change.new):
            return True
        return not self.history.git.ignores(change.path) and self.trunk.has_had(change.path, change.new)

    def _content(self, change: Change, data: bytes) -> bytes:
        """Return a file's content. For an LFS pointer that is the object, since it is pushed too."""
        oid = contents.lfs_object(data)
        if not oid:
            return data
        stored = lfs.path_of(self._lfs_objects, oid)
        if not stored.exists():
            self.pointers.append((change, oid))
        elif stored.stat().st_size <= MAX_FILE:
            return stored.read_bytes()
        else:
            self._look_through(stored, change)
        return data

    def _look_through(self, stored: Path, change: Change) -> None:
        """Search a large LFS object piece by piece, if it is text, such as a database's dump."""
        with stored.open("rb") as file:
            piece = file.read(PIECE)
            if not contents.is_text(contents.searchable(piece[:8000])):
                return
            overlap = b""
            while piece:
                self._look_for_secrets((overlap + piece).replace(b"\0", b""), change.commit, change)
                overlap = piece[-OVERLAP:]
                piece = file.read(PIECE)

    @cached_property
    def _lfs_objects(self) -> Path:
        return lfs.folder(self.history.git)

    def _had_markers(self, path: str, markers: set[bytes]) -> bool:
        return bool(contents.conflict_markers(self._on_trunk(path))) or markers <= self._moved_markers

    def _read_from_trunk(self, path: str) -> bytes:
        ids = {entry.id for entry in self.trunk.at(path) if entry.is_file}
        small = (id for id, size in self.history.sizes(ids).items() if size <= MAX_FILE)
        return b"\n".join(contents.searchable(self.history.read(id)) for id in small)

    @cached_property
    def _moved_markers(self) -> set[bytes]:
        """Return the conflict markers in the files that the row deletes, and so may have renamed."""
        gone = {
            change.old.id
            for change in self.lineage.net.values()
            if change.old and change.old.is_file and not change.new
        }
        small = [id for id, size in self.history.sizes(gone).items() if size <= MAX_FILE]
        return {marker for id in small for marker in contents.conflict_markers(self.history.read(id))}

    def _look_for_secrets(self, data: bytes, commit: str, change: Change | None) -> None:
        name = os.fsencode(change.path) if change else b""
        for part, value in self._known:
            if part in data or part in name:
                self._suspect(value, self.case.secrets[value], commit, change)
        if change and covered(change.path, self._policy.allow):
            return
        for text in (data, name if change and not change.old else b""):
            for name_of_format, key in scanner.keys_in(text, self.case.home / "scanner" if self.case.home else None):
                self._suspect(key, f"a key ({name_of_format})", commit, change)

    def _suspect(self, value: str, what: str, commit: str, change: Change | None) -> None:
        """Note a value that may be a secret, unless the same file has it on the trunk."""
        path = change.path if change else ""
        # Most are a test's fake keys, which the file had before. Those need no search of the whole trunk.
        if change and all(os.fsencode(part) in self._on_trunk(path) for part in contents.telling_parts(value)):
            return
        self._suspects.setdefault(value, {}).setdefault(path, (Finding(Kind.SECRET, commit, path, what), change))

    def _secrets(self) -> Iterator[Finding]:
        """Report the suspected values that the trunk does not have, once for each file."""
        on_trunk = self.trunk.secrets_among(self._suspects)
        reported: set[str] = set()
        for value, places in self._suspects.items():
            for path, (finding, change) in places.items():
                if value in on_trunk or path in reported or len(reported) > MOST_FINDINGS:
                    continue
                if not (change and change.new and self.trunk.has_had(path, change.new)):
                    reported.add(path)
                    yield finding
