"""The `probe` command. docs/probe.md describes the JSON; its version rises when a field goes or changes meaning."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from to_responses_cli import options, sections
from to_responses_cli.exits import Exit
from to_responses_cli.progress import progress_bar
from to_responses_cli.terminal import heading, open_console, say, write_stdout
from to_responses_cli.wording import counted

if TYPE_CHECKING:
    from to_responses.probe.host import Host
    from to_responses.probe.probing import Probe, Result

VERSION = 1
MOST_PLACES = 5
STYLES = {"works": "green", "lost by migrating": "bold red", "absent on both": "blue", "unknown": "yellow"}

BaseUrl = Annotated[str, typer.Option("--base-url", metavar="URL", help="The client's base_url, or Azure's endpoint.")]
Model = Annotated[str, typer.Option("--model", metavar="NAME", help="The model, or Azure's deployment.")]
Everything = Annotated[bool, typer.Option("--all", help="Probe every feature, not just those that the project uses.")]
KeyVariable = Annotated[
    str | None,
    typer.Option("--key-env", metavar="NAME", help="The variable that holds the key, if not OpenAI's or Azure's."),
]
ApiVersion = Annotated[
    str | None, typer.Option("--api-version", metavar="VERSION", help="Use Azure's URLs, with this version.")
]
TokenLimit = Annotated[int, typer.Option("--max-tokens", min=16, metavar="N", help="The limit for each answer.")]
Timeout = Annotated[
    float, typer.Option("--timeout", min=1, max=86_400, metavar="SECONDS", help="How long to wait for each answer.")
]


def probe(
    base_url: BaseUrl,
    model: Model,
    paths: options.Paths = None,
    everything: Everything = False,
    key_variable: KeyVariable = None,
    api_version: ApiVersion = None,
    token_limit: TokenLimit = 400,
    timeout: Timeout = 120,
    output_format: options.TextOrJson = options.Shape.TEXT,
) -> None:
    """Ask a host whether Responses does there what this project uses."""
    from to_responses.probe.host import open_host
    from to_responses.probe.probing import Probe
    from to_responses.probe.uses import find_uses

    host = open_host(base_url, model, key_variable, api_version, timeout)
    as_json = output_format is options.Shape.JSON
    with progress_bar(open_console(stderr=True)) as progress:
        probing = Probe(host, find_uses(paths or (), progress), everything=everything, token_limit=token_limit)
    console = open_console(stderr=as_json)
    _show_cost(console, probing)
    results = []
    for result in probing.results():
        results.append(result)
        _show_result(console, result)
    steps = next_steps(probing, results)
    lost = sum(each.is_lost for each in results)
    console.line()
    passed = _passes(results)
    trouble = f"{counted(lost, 'feature')} would be lost." if lost else "The host gave no evidence."
    heading(console, "Nothing is lost." if passed else trouble, "green" if passed else "red")
    sections.show_list(console, steps, indent=2)
    if as_json:
        write_stdout(_as_json(probing, results, steps).encode())
    raise typer.Exit(Exit.OK if passed else Exit.CHECK_FAILED)


def _passes(results: Sequence["Result"]) -> bool:
    return results[0].verdict == "works" and not any(each.is_lost for each in results)


def _show_cost(console: Console, probing: "Probe") -> None:
    host, (requests, read, written) = probing.host, probing.cost()
    key = f"the key in {host.key_variable}" if host.key else f"no key ({host.key_variable} is not set)"
    say(console, f"Sending {counted(requests, 'request')} to {host.name} for {host.model}, with {key}.")
    more = "One that fails is sent to Chat too, and may be repeated once."
    say(console, (f"That is about {read} tokens in and at most {written} out. {more}", "dim"))
    console.line()


def _show_result(console: Console, result: "Result") -> None:
    feature = result.feature
    verdict = f"{result.verdict:19}", STYLES[result.verdict]
    say(console, verdict, feature.name, (f" ({feature.about})", "dim"), indent=2, hang=19)
    if result.detail:
        say(console, result.detail, indent=23)
    if result.is_lost:
        sections.show_list(console, list(map(str, result.calls)), indent=23, most=MOST_PLACES)


def next_steps(probing: "Probe", results: Sequence["Result"]) -> list[str]:
    host = probing.host
    losses = [each for each in results if each.is_lost and each.calls]
    if results[0].verdict != "works":
        if results[0].refused:
            return ["Stay on Chat here. `to-responses switch` lets other hosts use Responses, and falls back on this."]
        return ["Even plain text could not be shown to work, so do not vouch for this host yet."]
    if not probing.uses:
        return ["No Chat call is left in this project. --all probes every feature."]
    steps = []
    if not losses:
        steps += ["This project uses none of them."] if any(each.is_lost for each in results) else []
        steps.append(f"Next: to-responses migrate{_vouching(host)}")
        if _vouching(host).startswith(" --endpoint"):
            steps.append(f'Or put endpoints = ["{host.name}"] under [tool.to-responses] in pyproject.toml.')
            steps.append("Where the URL is not in the source, --accept endpoint vouches for it.")
    elif stages := probing.safe_stages(results):
        steps.append(f"Safe here: to-responses migrate --only {','.join(stages)}{_vouching(host)}")
    if refused := [each.feature.name for each in losses if each.refused]:
        steps.append(
            f"The host refuses {', '.join(refused)}. Under `to-responses switch`, such a request goes to Chat."
        )
    if silent := [each.feature.name for each in losses if not each.refused]:
        steps.append(
            f"The host gives no error for {', '.join(silent)}, so `to-responses switch` cannot fall back."
            " Leave those calls on Chat with `# to-responses: keep`."
        )
    if unknown := [each.feature.name for each in results if each.verdict == "unknown" and each.calls]:
        steps.append(f"Try {', '.join(unknown)} with your own prompts first.")
    return steps


def _vouching(host: "Host") -> str:
    return "" if host.is_openai else " --accept azure" if host.api_version else f" --endpoint {host.name}"


def _as_json(probing: "Probe", results: Sequence["Result"], steps: Sequence[str]) -> str:
    from to_responses_cli.formats.json import at

    features = [
        {"name": it.feature.name, "verdict": it.verdict, "detail": it.detail, "calls": list(map(at, it.calls))}
        for it in results
    ]
    document = {
        "version": VERSION,
        "passed": _passes(results),
        "host": probing.host.name,
        "model": probing.host.model,
        "features": features,
        "safe_stages": probing.safe_stages(results),
        "next": steps,
    }
    return json.dumps(document, indent=2) + "\n"
