"""Time to-responses beside one ast-grep pattern, and beside `import libcst`. Needs PyPI's ast-grep-cli."""

import argparse
import sys
from pathlib import Path

from timing import BIN, TOOL, Cost, cost, side_by_side

PATTERN = ["-p", "$C.chat.completions.create($$$A)", "-r", "$C.responses.create($$$A)"]
AST_GREP = [str(BIN / "ast-grep"), "run", "-l", "python", *PATTERN]
IMPORT_LIBCST = [sys.executable, "-c", "import libcst"]


def row(work: str, ours: Cost, yardstick: Cost) -> None:
    ratio = ours.seconds / yardstick.seconds
    print(f"{work:<34}{ours.seconds:>7.2f} s{yardstick.seconds:>9.2f} s{ratio:>8.2f}{ours.megabytes:>7.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, help="a large tree with few calls")
    parser.add_argument("--corpus", type=Path, help="a folder of repositories")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    print(f"{'work':<34}{'time':>9}{'yardstick':>11}{'ratio':>8}{'memory':>10}")
    if args.large:
        jobs = [(command, args.large) for command in (AST_GREP, [TOOL, "migrate"], [TOOL, "check"])]
        yardstick, migrate, check = side_by_side(jobs, args.runs)
        row("migrate, large tree", migrate, yardstick)
        row("check, large tree", check, yardstick)
    if args.corpus:
        yardstick, check = side_by_side([(AST_GREP, args.corpus), ([TOOL, "check"], args.corpus)], args.runs)
        row("check, corpus as one tree", check, yardstick)
        repositories = [path for path in args.corpus.iterdir() if path.is_dir()]
        middle = sorted(repositories, key=lambda path: cost([TOOL, "migrate"], path))[len(repositories) // 2]
        yardstick, migrate = side_by_side([(IMPORT_LIBCST, middle), ([TOOL, "migrate"], middle)], args.runs)
        row("migrate, median repository", migrate, yardstick)


if __name__ == "__main__":
    main()
