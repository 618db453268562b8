"""Go modules. `./...` stops at an inner module, so each is a part of its own, in a workspace too."""

from collections.abc import Iterator

from supervisor.spec.detect.project import Folder, Part, Project, own_files

# Only `-v` names the tests that pass or are skipped, but it buries a failure. So a run that fails is repeated without
# it, to leave the failures at the end of the output. The repeat has no say in the verdict.
CHECK = "(go test -v -count=1 ./... || { go test ./...; false; })"


def parts(project: Project) -> Iterator[Part]:
    """Yield a part for each Go module."""
    every_module = [
        Folder(project, path.removesuffix("/go.mod")) for path in project.tracked if path.endswith("/go.mod")
    ]
    for folder in project.folders_with("go.mod"):
        tested = any(_is_test(name) for name in own_files(folder, every_module))
        downloads = folder.text("go.sum").strip() and not folder.having("vendor/modules.txt")
        yield Part(
            folder,
            check=CHECK if tested else None,
            setup="go mod download" if downloads else None,
            setup_on=folder.having("go.mod", "go.sum"),
        )


def _is_test(path: str) -> bool:
    if not path.endswith("_test.go"):
        return False
    return not any(name in ("vendor", "testdata") or name.startswith((".", "_")) for name in path.split("/"))
