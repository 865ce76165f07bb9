"""Probes each server, then runs the fixtures on it as they are, migrated and switched.

It fails if `probe` misses a known gap, or if a fixture changes although `probe` says that all it uses works.
"""

import argparse
import functools
import json
import re
import signal
import sys
import tempfile
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

from support.cases import MOVING_CASES
from support.projects import read_project, write_project
from support.runner import Runner

from real_servers.recordings import GAPS, probe_everything, save_recording
from real_servers.relay import Relay
from real_servers.servers import SERVERS
from to_responses.api import make_plan, write_changes
from to_responses.planning.switching import add_switch
from to_responses.probe.features import FEATURES
from to_responses.probe.uses import find_uses

IDS_AND_TIMES = re.compile(r"\b(call|fc|resp|chatcmpl|msg)[-_][\w=-]+|\b\w{32}\b|\b\d{10}(\.0)?\b")


@functools.cache
def variants(case, scratch):
    """The fixture migrated and switched, and the features that it uses; None if a real model cannot judge it."""
    if case.differs or case.baseline != case.before or str(case).startswith("doubles/"):
        return None
    migrated, switched = (write_project(scratch / str(case) / name, read_project(case.before)) for name in "ms")
    uses = find_uses([migrated])
    plan = make_plan([migrated], accept=case.accept, endpoints=case.endpoints)
    write_changes(migrated, plan.patch().changes)
    write_changes(switched, add_switch([switched]).changes)
    features = {feature.name for feature in FEATURES if any(map(feature.used_by, uses))}
    return (migrated, switched, features)


def behaviour(run):
    return run.ending, IDS_AND_TIMES.sub("<id>", run.stdout)


def run_fixtures(runner, cases, scratch, verdicts, quick):
    """Counts of the fixtures by what `probe` foretold and what happened, and the names of those that it got wrong."""
    counts, surprises = Counter(), []
    for case in cases:
        if not (all(map(runner.has, case.needs)) and variants(case, scratch)):
            continue
        migrated, switched, features = variants(case, scratch)
        doubts = sorted(name for name in features if verdicts[name] != "works")
        if doubts and quick:
            counts["some feature in doubt: not run"] += 1
            continue
        before = runner.run(case.before)
        if before.ending != "finished":
            counts["fails on Chat too"] += 1
            continue
        afters = {"migrated": runner.run(migrated), "switched": runner.run(switched, OPENAI_USE_RESPONSES="1")}
        for way, after in afters.items():
            same = behaviour(after) == behaviour(before)
            counts[f"{way}, {'some feature in doubt' if doubts else 'all works'}: {'same' if same else 'changed'}"] += 1
            if not same:
                print(f"  {case} changes when {way}; probe doubts {', '.join(doubts) or 'NOTHING'}", flush=True)
            if not (same or doubts):
                print(f"    before {behaviour(before)!r:.500}\n    after  {behaviour(after)!r:.500}")
                print(f"    {after.stderr[-300:]!r}")
                surprises.append(f"{case} {way}")
    return counts, surprises


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the Makefile installed the servers")
    parser.add_argument("--server", action="append", choices=SERVERS)
    parser.add_argument("--fixtures", default="*", metavar="GLOB", help="such as 'streams/*'")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth fixture")
    parser.add_argument("--record", action="store_true", help="replace the recordings that the default tests replay")
    parser.add_argument("--resume", action="store_true", help="ask a server only what the last run did not")
    parser.add_argument("--quick", action="store_true", help="end plain text at 16 tokens; skip what probe doubts")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The servers must stop with this process.
    faults = []
    with tempfile.TemporaryDirectory() as scratch, Relay() as relay, Runner(relay, sys.executable) as runner:
        relay.text_limit = 16 if arguments.quick else None
        cases = [case for case in MOVING_CASES if fnmatch(str(case), arguments.fixtures)][:: arguments.every]
        for name in arguments.server or SERVERS:
            folder = arguments.folder.resolve()
            with SERVERS[name](folder) as server, relay.keeping(server, folder / f"{name}.json", arguments.resume):
                verdicts = probe_everything(relay.url)
                print(f"{server.name} {server.version}\n{json.dumps(verdicts, indent=2)}", flush=True)
                faults += [f"{name}: {gap} is {verdicts[gap]}" for gap, it in GAPS[name].items() if verdicts[gap] != it]
                if arguments.record:
                    save_recording(name, server, relay.replies)
                counts, surprises = run_fixtures(runner, cases, Path(scratch).resolve(), verdicts, arguments.quick)
                print(json.dumps(dict(sorted(counts.items())), indent=2), flush=True)
                faults += [f"{name}: {surprise}" for surprise in surprises]
    return "\n".join(["Not as probe foretold:", *faults]) if faults else 0


sys.exit(main())
