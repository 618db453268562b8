"""Cargo's packages and workspaces."""

import posixpath
import re
from collections.abc import Iterator

from supervisor.spec.detect.project import Folder, Part, Project, strings, table

# Not all of `target`: Cargo never removes a program that it no longer builds, and a test could still run it.
CACHES = tuple(f"target/debug/{name}" for name in ("deps", ".fingerprint", "incremental", "build/*"))
# A test attribute such as `#[tokio::test]`, or an example in a doc comment.
TEST = re.compile(r"#\[(?:\w+::)*\w*test\b|#\[cfg\(test\)|^[ \t]*//[/!] *```|#!?\[doc *= *include_str", re.M)
MOST_SOURCES = 100  # A crate with more is taken to have tests, which saves reading it.


def parts(project: Project) -> Iterator[Part]:
    """Yield a part for each Cargo workspace, and each package outside one."""
    folders = project.folders_with("Cargo.toml")
    workspaces = [folder for folder in folders if "workspace" in folder.toml("Cargo.toml")]
    # Cargo never empties a build script's folder, so those of the repository's own packages are not cached.
    manifests = [Folder(project, posixpath.dirname(name)) for name in project.tracked if name.endswith("Cargo.toml")]
    names = {table(folder.toml("Cargo.toml"), "package").get("name") for folder in manifests}
    own_builds = tuple(sorted(f"target/debug/build/{name}-*" for name in names if name))
    for folder in folders:
        if folder not in workspaces and any(_is_member(folder, workspace) for workspace in workspaces):
            continue
        locked = " --locked" if folder.having("Cargo.lock") else ""
        workspace_flag = " --workspace" if folder in workspaces else ""
        yield Part(
            folder,
            check=f"cargo test --no-fail-fast{workspace_flag}{locked}" if _has_tests(folder) else None,
            setup=f"cargo fetch{locked}",
            setup_on=folder.having("Cargo.toml", "Cargo.lock"),
            caches=CACHES,
            uncached=own_builds,
        )


def _is_member(folder: Folder, workspace: Folder) -> bool:
    """Say whether a package belongs to a workspace.

    Cargo refuses a package below a workspace that is neither a member nor excluded, so the list need not be read.
    """
    if not workspace.holds(folder):
        return False
    excluded = strings(table(workspace.toml("Cargo.toml"), "workspace").get("exclude"))
    path = workspace.path_to(folder) + "/"
    return not any(path.startswith(name.removeprefix("./").rstrip("/") + "/") for name in excluded)


def _has_tests(folder: Folder) -> bool:
    sources = [name for name in folder.files() if name.endswith(".rs")]
    if len(sources) > MOST_SOURCES or any("tests" in name.split("/") for name in sources):
        return True
    return any(TEST.search(folder.text(name)) for name in sources)
