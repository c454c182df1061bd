"""scripts/check_includes.py passes a tree that is in order, and fails on each planted include."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / "scripts/check_includes.py"
MANUAL = """# Contributing

## The tree

| Folder | Holds |
|---|---|
| `base/` | Used by `sim/device/` |
| `sim/bus/`, `sim/device/` | Two folders, in their order |
| `passes/` | Subfolders |

## Another table

| `stray/` | Not of the tree |
"""
TREE = {
    "base/text.h": "#include <stdio.h>\n",
    "sim/bus/bus.h": '#include "base/text.h"\n',
    "sim/device/device.h": '#include "sim/bus/bus.h"\n#include "generated.h"\n',
    "passes/all.h": '#include "passes/c/c.h"\n',
    "passes/a/a.h": '#include "passes/all.h"\n#include "sim/device/device.h"\n',
    "passes/b/b.h": '#include "passes/a/a.h"\n',
    "passes/c/c.h": '#include "passes/b/b.h"\n',
}


def check(planted: dict[str, str]) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as root:
        sources = TREE | planted
        for name, text in (sources | {"docs/contributing.md": MANUAL}).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        command = [sys.executable, str(CHECKER), *sources]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return done.returncode, done.stderr


class Includes(unittest.TestCase):
    def expect_fault(self, name: str, text: str, cause: str) -> None:
        exit_code, message = check({name: text})
        self.assertEqual(exit_code, 1)
        self.assertIn(cause, message)

    def test_a_tree_in_order(self) -> None:
        self.assertEqual(check({}), (0, ""))

    def test_a_lower_row_however_it_is_spelled(self) -> None:
        for name in '"sim/bus/bus.h"', "<sim/bus/bus.h>", '"../sim/bus/bus.h"':
            cause = "base/text.c: includes sim/bus/bus.h"
            self.expect_fault("base/text.c", f" # include {name}  // why\n", cause)

    def test_a_later_folder_of_one_row(self) -> None:
        text = '#include "sim/device/device.h"\n'
        self.expect_fault("sim/bus/bus.c", text, "sim/bus/bus.c: includes sim/device/device.h")

    def test_a_circle_of_three_subfolders(self) -> None:
        text = '#include "passes/c/c.h"\n'
        self.expect_fault("passes/a/deep/x.c", text, "passes/a/ includes passes/c/")

    def test_a_folder_that_the_table_lacks(self) -> None:
        self.expect_fault("stray/x.c", "", "stray/x.c: its folder is not in the table")


if __name__ == "__main__":
    unittest.main()
