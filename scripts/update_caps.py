"""Rewrites the rows of `caps.csv` for some packages, from the published metadata of each of their releases.

    python scripts/update_caps.py PACKAGE...
    xargs python scripts/update_caps.py < scripts/packages.txt

pip does the asking, so its settings pick the index. It runs once for each release, and builds nothing.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

TABLE = Path(__file__).parents[1] / "codemods/to_responses/project/requirements/caps.csv"
# These allow any SDK. But old releases of langfuse fail with a new one, and those of googletrans pin an old httpx.
NOT_FROM_METADATA = {"googletrans", "langfuse"}
WHEELS = ("--only-binary=:all:", "--ignore-requires-python")

Row = tuple[str, str, str, str]


def pip(*arguments: str) -> str:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments, *WHEELS]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise LookupError(done.stderr.strip())
    return done.stdout


def releases(package: str) -> list[Version]:
    listed = re.findall(r"Available versions: (.+)", pip("index", "versions", package))
    return sorted(map(Version, listed[0].split(", ")))


def cap_of(package: str, release: Version) -> str:
    """The upper bound that a release puts on `openai`, whatever its extras and platform; empty if there is none."""
    options = ("--dry-run", "--no-deps", "--ignore-installed", "--quiet", "--report=-")
    (report,) = json.loads(pip("install", *options, f"{package}=={release}"))["install"]
    needs = [Requirement(each) for each in report["metadata"].get("requires_dist", ()) if each.startswith("openai")]
    clauses = [clause for need in needs if need.name == "openai" and not need.marker for clause in need.specifier]
    return ",".join(sorted(str(each) for each in clauses if each.operator in ("<", "<=", "==", "~=")))


def rows_of(package: str, jobs: int) -> Iterator[Row]:
    """One row for each run of releases with the same cap. The last run ends with the newest release."""
    versions = releases(package)
    newest = versions[-1]
    ends = [*versions[1:], Version(f"{newest.major}.{newest.minor}.{newest.micro + 1}")]
    with ThreadPoolExecutor(jobs) as pool:
        caps = list(pool.map(partial(cap_of, package), versions))
    for cap, group in groupby(zip(caps, versions, ends, strict=True), key=lambda each: each[0]):
        run = list(group)
        if cap:
            yield package, str(run[0][1]), str(run[-1][2]), cap


def replace_rows(table: Path, package: str, rows: list[Row]) -> None:
    with table.open(encoding="utf-8", newline="") as file:
        header, *old = csv.reader(file)
    new = sorted([*(row for row in old if row[0] != package), *rows], key=lambda row: (row[0], Version(row[1])))
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *new])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="+", type=canonicalize_name, metavar="PACKAGE")
    parser.add_argument("--table", type=Path, default=TABLE)
    parser.add_argument("--jobs", type=int, default=4, help="how many runs of pip at a time")
    options = parser.parse_args()
    failed = False
    for package in sorted(set(options.packages) - NOT_FROM_METADATA):
        try:
            replace_rows(options.table, package, list(rows_of(package, options.jobs)))
        except (LookupError, ValueError) as error:
            print(f"{package} keeps its rows: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
