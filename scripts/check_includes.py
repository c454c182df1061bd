"""Checks that a folder includes only folders before it in the manual's table of the tree, and that
no subfolders of one folder include each other in a circle. Run it in the project's root."""

import graphlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MANUAL = Path("docs/contributing.md")


def read_folders() -> list[Path]:
    """Those of the first column under "The tree", from top to bottom and from left to right."""
    section = MANUAL.read_text(encoding="utf-8").split("\n## The tree\n")[1].split("\n#")[0]
    cells = " ".join(re.findall(r"^\|[^|]*", section, re.M))
    return [Path(name) for name in re.findall(r"`(\S+)/`", cells)]


def includes_of(source: Path) -> Iterator[Path]:
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text("utf-8"), re.M):
        header = source.parent / name if (source.parent / name).is_file() else Path(name)
        if header.is_file():
            yield Path(os.path.normpath(header))


def find_faults(sources: list[Path]) -> Iterator[str]:
    folders = read_folders()

    def row_of(path: Path) -> int:
        return next((folders.index(p) for p in path.parents if p in folders), len(folders))

    siblings: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
    for source in sources:
        if row_of(source) == len(folders):
            yield f"{source}: its folder is not in the table of {MANUAL}"
        for header in includes_of(source):
            if row_of(header) > row_of(source):
                yield f"{source}: includes {header}, which is further down in {MANUAL}"
            elif row_of(header) == row_of(source):
                pairs = zip(source.parents[::-1], header.parents[::-1], strict=False)
                if parting := next((pair for pair in pairs if pair[0] != pair[1]), None):
                    siblings.add(*parting)
    try:
        siblings.prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + " includes ".join(f"{folder}/" for folder in error.args[1][::-1])


if __name__ == "__main__":
    sys.exit("\n".join(find_faults([Path(name) for name in sys.argv[1:]])) or None)
