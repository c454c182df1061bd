"""Checks a build against the records of releases. It exits with 1 if a promise is broken."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from probes import PROBES, Build, Probe, Refused

RECORDS = Path(__file__).resolve().parent
ROOT = RECORDS.parent.parent


def observe(probe: Probe, tree: Path, binaries: Path, release: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        work = shutil.copytree(RECORDS / release / "stored", Path(scratch) / "work")
        return dict(probe(Build(tree.resolve(), binaries.resolve(), work)))


def recorded(release: str) -> dict[str, dict[str, object]]:
    """The facts of each probe that the release was recorded with."""
    return dict(json.loads((RECORDS / release / "facts.json").read_text(encoding="utf-8")))


def breaks(probe: Probe, tree: Path, binaries: Path, release: str) -> list[str]:
    """A line for each of the release's facts that this build no longer gives."""
    try:
        present = observe(probe, tree, binaries, release)
    except Refused as refusal:
        return [str(refusal)]
    except (LookupError, ValueError, FileNotFoundError) as error:
        return [f"an output is missing, or has another form: {error!r}"]
    lines = []
    for fact, before in recorded(release)[probe.__name__].items():
        now = present.get(fact)
        if isinstance(before, list) and isinstance(now, list):
            if lost := [str(member) for member in before if member not in now]:
                lines.append(f"{fact}: lost {', '.join(lost)}")
        elif now != before:
            lines.append(f"{fact}: " + ("gone" if now is None else f"was {before}, is {now}"))
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("releases", nargs="+", help="folders of tests/release")
    arguments = parser.parse_args()
    probes = {probe.__name__: probe for probe in PROBES}
    failed = False
    for release in arguments.releases:
        for name, facts in recorded(release).items():
            lines = breaks(probes[name], ROOT, arguments.build, release)
            verdict = "BROKEN" if lines else f"{len(facts)} facts hold"
            print(f"{release} {name}: {verdict}", *lines, sep="\n  ", flush=True)
            failed |= bool(lines)
    print("check-release:", "FAIL" if failed else "PASS")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
