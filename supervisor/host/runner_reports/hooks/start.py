"""Run as any Python starts, even Python 2. It only waits for a test runner to be imported."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

HOOKS = {"_pytest.config": "for_pytest", "unittest.suite": "for_unittest", "tox": "for_tox", "nox": "for_tox"}


class Watcher:
    def __init__(self, folder):  # type: (str) -> None
        self.rig_folder = folder
        self.journal = None  # type: object

    def find_spec(self, name, path=None, target=None):  # type: (str, Any, Any) -> Any
        if name not in HOOKS:
            return None
        try:
            for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec:
                    self._follow(spec.loader, name)
                    return spec
        except Exception:
            pass
        return None

    def _follow(self, loader, name):  # type: (Any, str) -> None
        execute = loader.exec_module

        def exec_module(module):  # type: (Any) -> None
            execute(module)
            if module.__name__ == name:
                self.attach(name)

        loader.exec_module = exec_module

    def attach(self, name):  # type: (str) -> None
        try:
            self.journal = self.journal or self._load("journal").Journal(self.rig_folder)
            self._load(HOOKS[name]).attach(sys.modules[name], self.journal)
        except Exception:
            pass

    def _load(self, name):  # type: (str) -> Any
        module = type(sys)("rig_" + name)
        with open(os.path.join(self.rig_folder, "hooks", name + ".py"), "rb") as source:
            eval(compile(source.read(), "<rig>", "exec"), vars(module))
        return module


def watch(folder):  # type: (str) -> None
    if sys.version_info < (3, 7) or any(getattr(finder, "rig_folder", "") == folder for finder in sys.meta_path):
        return
    watcher = Watcher(folder)
    sys.meta_path.insert(0, watcher)
    for name in HOOKS:
        if name in sys.modules:
            watcher.attach(name)


def run_the_next(ours):  # type: (str) -> None
    """The system or the project may have a sitecustomize of its own, and so has the hider."""
    sys.path[:] = [path for path in sys.path if path != ours]
    module = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", module)


def start(folder, caller):  # type: (str, str) -> None
    watch(folder)
    if caller == "sitecustomize":
        run_the_next(os.path.join(folder, "path"))
