"""What library functions do with their arguments. Each is known by its resolved name."""

import re

PASS_THROUGH = {
    "typing.cast": 1, "typing_extensions.cast": 1, "asyncio.wait_for": 0, "asyncio.run": 0, "asyncio.create_task": 0,
    "asyncio.ensure_future": 0, "asyncio.shield": 0, "asyncio.run_coroutine_threadsafe": 0, "contextlib.closing": 0,
    "contextlib.aclosing": 0, "asgiref.sync.sync_to_async": 0, "asgiref.sync.async_to_sync": 0,
    "chainlit.make_async": 0, "langsmith.wrappers.wrap_openai": 0, "asyncio.get_event_loop().run_until_complete": 0,
    "asyncio.new_event_loop().run_until_complete": 0, "tqdm.tqdm": 0, "tqdm.auto.tqdm": 0, "tqdm.notebook.tqdm": 0,
    "asyncio.as_completed": 0, "concurrent.futures.as_completed": 0, "contextlib.nullcontext": 0,
    "importlib.reload": 0,
}  # fmt: skip
"""The value of the argument at this index comes back unchanged, at once or when awaited."""

RUNNERS = {
    "to_thread": 0, "run_in_threadpool": 0, "run_sync": 0, "async_add_executor_job": 0, "submit": 0,
    "run_in_executor": 1, "map": 0, "imap": 0, "imap_unordered": 0,
}  # fmt: skip
"""If `is_runner`, these call the argument at this index with the arguments after it."""
MAPPERS = {"map", "imap", "imap_unordered"}
ONE_OF_A_KIND = {"run_in_executor", "async_add_executor_job"}
"""Only one library has each of these, and its receiver comes from a framework, where no name can be resolved."""
_RUNNER = re.compile(
    r"builtins\.map|asyncio\.to_thread|(starlette|fastapi)\.concurrency\.run_in_threadpool|(anyio|trio)\.to_thread\.run_sync"
    r"|(concurrent\.futures|multiprocessing)[\w.]*\.\w*(Executor|Pool)(\(\))?\.(submit|i?map|imap_unordered)"
)

_READERS = (
    "builtins.", "json.", "copy.", "logging.", "pprint.", "typing.", "itertools.", "textwrap.", "hashlib.", "pickle.",
    "dataclasses.", "statistics.", "re.", "os.", "sys.", "time.", "yaml.", "orjson.", "loguru.", "structlog.", "rich.",
    "tiktoken.", "tqdm.", "IPython.", "termcolor.", "unittest.", "mock.", "pytest.", "random.choice", "random.sample",
    "anthropic.", "groq.", "ollama.", "httpx.", "requests.", "flask.jsonify", "streamlit.write", "streamlit.json",
)  # fmt: skip
_WRITERS = {"builtins.exec", "builtins.eval", "builtins.setattr", "builtins.vars", "dataclasses.field"}
_LOOK_ONLY = (
    "builtins.", "typing.", "logging.", "loguru.", "copy.", "asyncio.", "contextlib.", "unittest.", "mock.", "pytest.",
    "dataclasses.replace", "dataclasses.is_dataclass", "dataclasses.fields", "inspect.", "rich.", "pprint.",
    "operator.",
)  # fmt: skip
_HOLDER = re.compile(r"session|\bstate\b|context|\.g\b|ContextVar|\blocal\(|Depends\(|Namespace\(|\[\]|conf\.settings")

HOLDERS = {
    "types.SimpleNamespace",
    "argparse.Namespace",
    "weakref.ref",
    "weakref.proxy",
    "contextvars.ContextVar().set",
}
"""These keep an object and give it back, but do nothing with it."""
SHOW_AS_TEXT = ("builtins.print", "builtins.str", "builtins.repr", "logging.", "loguru.", "pprint.", "rich.")
ENV_READERS = {"os.getenv", "os.environ.get", "decouple.config", "environ.Env()", "environs.Env().str"}
FIELDS = {
    "pydantic.Field", "pydantic.v1.Field", "pydantic.PrivateAttr", "dataclasses.field", "attr.ib", "attrs.field",
    "typer.Option",
}  # fmt: skip
ROUTE_PARAMETERS = {f"fastapi.{name}" for name in ("Query", "Body", "Form", "Header", "Cookie")}
FRAMEWORK_SETTINGS = re.compile(r"django\.conf\.settings|(flask|quart|sanic)\.[\w.()]+\.config")
"""These hold what the project gives upper-case names in a module or a class of settings."""
SESSION_STORES = {"session_state": "streamlit.session_state", "user_session": "chainlit.user_session"}


def is_runner(name: str) -> bool:
    return _RUNNER.fullmatch(name) is not None


def changes_no_argument(name: str) -> bool:
    is_unbound_method = name.startswith(("builtins.dict.", "builtins.list.", "builtins.set."))
    return name.startswith(_READERS) and name not in _WRITERS and not is_unbound_method


def leaves_objects_alone(name: str) -> bool:
    """Whether a function neither keeps an object, nor calls its methods, nor reads out its attributes."""
    return name.startswith(_LOOK_ONLY) and not name.endswith((".exec", ".eval", ".vars", ".setattr"))


def may_make_anything(name: str) -> bool:
    """Whether a third-party value may be one of the project's objects, even one that it was not given.

    That is so for what a framework stores, as in `flask.g.agent`, and what a function gives, as `pickle.load()` does.
    """
    return bool(_HOLDER.search(name) or re.match(r"[^(]*\.[a-z_]\w*\(", name))
