"""The functions that show a value to a person, and those that only turn it into text, by their resolved names."""

import re

PRINTERS = {
    "builtins.print", "pprint.pprint", "pprint.pp", "pprint.PrettyPrinter().pprint", "rich.print",
    "rich.pretty.pprint", "rich.console.Console().print", "rich.console.Console().log", "IPython.display.display",
    "builtins.display", "termcolor.cprint", "icecream.ic", "click.echo", "click.secho", "typer.echo", "typer.secho",
    "tqdm.tqdm.write", "warnings.warn",
}  # fmt: skip
FORMATTERS = {
    "builtins.str", "builtins.repr", "builtins.type", "builtins.format", "pprint.pformat", "termcolor.colored",
    "textwrap.shorten", "textwrap.indent",
}  # fmt: skip
TO_JSON = {"json.dumps", "orjson.dumps", "ujson.dumps", "simplejson.dumps"}

_LOGGERS = (
    "logging.", "loguru.", "structlog.", "colorlog.", "absl.logging.", "logzero.", "aws_lambda_powertools.Logger",
    "celery.utils.log.", "fastapi.logger.", "sanic.log.", "nonebot.log", "prefect.get_run_logger",
    "flask.Flask().logger.", "flask.current_app.logger.", "quart.Quart().logger.", "quart.current_app.logger.",
)  # fmt: skip
_LOG_METHOD = re.compile(r".*\.(debug|info|warn|warning|error|exception|critical|fatal|log|trace|success)")


def is_log_method(name: str) -> bool:
    return name.startswith(_LOGGERS) and _LOG_METHOD.fullmatch(name) is not None
