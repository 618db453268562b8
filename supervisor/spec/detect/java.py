"""Maven and Gradle builds. Both fetch what they need as they go, so there is no setup."""

import posixpath
import re
from collections.abc import Iterator

from supervisor.spec.detect.project import Folder, Part, Project

GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
# For example: `src/test/java/Cart.java` or `CartTest.kt`.
TEST = re.compile(r"(^|/)src/test/.*\.(java|kt|groovy|scala)$|(Tests?|Spec)\.(java|kt|groovy|scala)$")


def parts(project: Project) -> Iterator[Part]:
    """Yield a part for each Maven or Gradle build that has tests."""
    gradle = _gradle_roots(project)
    maven = _maven_roots(project)
    for folder in dict.fromkeys(maven + gradle):
        if not any(TEST.search(name) for name in folder.files()):
            continue
        if folder in maven and not (folder in gradle and folder.having("gradlew")):
            yield Part(folder, f"{_program(folder, 'mvnw', 'mvn')} -B test")
        else:
            # A daemon would outlive the check, and carry its state to the next.
            yield Part(folder, f"{_program(folder, 'gradlew', 'gradle')} --no-daemon test")


def _program(folder: Folder, wrapper: str, installed: str) -> str:
    # Through `sh`, because a wrapper that was committed on Windows is not executable.
    return f"sh ./{wrapper}" if folder.having(wrapper) else installed


def _maven_roots(project: Project) -> list[Folder]:
    folders = project.folders_with("pom.xml")
    modules = set()
    for folder in folders:
        for name in re.findall(r"<(?:module|subproject)>([^<]+)<", folder.text("pom.xml")):
            modules.add(posixpath.normpath(folder.full(name.strip().removesuffix("pom.xml"))))
    return [folder for folder in folders if folder.path not in modules]


def _gradle_roots(project: Project) -> list[Folder]:
    """List the folders in which a Gradle build starts.

    An inner folder belongs to the build around it, unless it has both settings and a wrapper of its own.
    """
    roots: list[Folder] = []
    for folder in project.folders_with(*GRADLE_SETTINGS, *GRADLE_BUILDS):
        stands_alone = folder.having(*GRADLE_SETTINGS) and folder.having("gradlew")
        if stands_alone or not any(root.holds(folder) for root in roots):
            roots.append(folder)
    return roots
