"""How much of a folder of repositories migrates, and what holds the rest. Nothing is written or run."""

import argparse
import contextlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from to_responses.api import make_plan
from to_responses.model import DECISIONS


@dataclass
class Tally:
    """`lost` adds up shares of a repository, split evenly among a call's reasons."""

    shares: list[float] = field(default_factory=list)
    bare_shares: list[float] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    held: Counter[str] = field(default_factory=Counter)
    lost: Counter[str] = field(default_factory=Counter)
    text_calls: Counter[bool] = field(default_factory=Counter)

    def add(self, repository: Path, accept: list[str]) -> None:
        with contextlib.chdir(repository):
            plan = make_plan(accept=accept)
        if not plan.calls:
            return
        self.shares.append(mean(call.outcome == "auto" for call in plan.calls))
        for call in plan.calls:
            self.outcomes[call.outcome] += 1
            reasons = [hold.reason for hold in call.holds] or [f"({call.outcome})"]
            for reason in reasons if call.outcome != "auto" else ():
                self.held[reason] += 1
                self.lost[reason] += 1 / len(reasons) / len(plan.calls)  # type: ignore[assignment]
        flows = [flow for flow in plan.flows if flow.moves and flow.stage == "text"]
        bare = [not plan.preview(flow).helpers for flow in flows for _ in flow.calls]
        self.text_calls.update(bare)
        self.bare_shares += [mean(bare)] if bare else []

    def show(self, title: str) -> None:
        moved, plain, text = self.outcomes["auto"], self.text_calls[True], self.text_calls.total()
        print(f"{title}: {mean(self.shares):.0%} migrated, averaged over {len(self.shares)} repositories with calls")
        print(f"  {moved} of {self.outcomes.total()} calls")
        print(f"  text calls with no helper: {mean(self.bare_shares or [0]):.0%} averaged, {plain} of {text} in all")
        print(f"  {'reason':<20}{'calls':>6}{'points':>8}")
        for reason, share in self.lost.most_common():
            print(f"  {reason:<20}{self.held[reason]:>6}{100 * share / len(self.shares):>8.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one folder for each repository, outside any git checkout")
    repositories = sorted(path for path in parser.parse_args().folder.resolve().iterdir() if path.is_dir())
    for title, accept in (("By default", []), ("With every decision accepted", list(DECISIONS))):
        tally = Tally()
        for repository in repositories:
            tally.add(repository, accept)
        if not tally.shares:
            parser.exit(1, "No repository there has a Chat Completions call.\n")
        tally.show(title)


if __name__ == "__main__":
    main()
