"""What well-known third-party and built-in functions do with their arguments."""

import re

# The value of the argument at this index comes back unchanged, at once or when awaited.
PASS_THROUGH = {
    "typing.cast": 1, "typing_extensions.cast": 1, "asyncio.wait_for": 0, "asyncio.run": 0, "asyncio.create_task": 0,
    "asyncio.ensure_future": 0, "asyncio.shield": 0, "asyncio.run_coroutine_threadsafe": 0, "contextlib.closing": 0,
    "contextlib.aclosing": 0, "asgiref.sync.sync_to_async": 0, "asgiref.sync.async_to_sync": 0,
    "chainlit.make_async": 0, "langsmith.wrappers.wrap_openai": 0, "asyncio.get_event_loop().run_until_complete": 0,
    "asyncio.new_event_loop().run_until_complete": 0, "tqdm.tqdm": 0, "tqdm.auto.tqdm": 0, "tqdm.notebook.tqdm": 0,
    "asyncio.as_completed": 0, "concurrent.futures.as_completed": 0,
}  # fmt: skip

# A new container with the items of the first argument.
COPIES = {
    "builtins.list", "builtins.tuple", "builtins.sorted", "builtins.set", "collections.deque", "copy.copy",
    "copy.deepcopy", "itertools.islice", "builtins.iter", "builtins.reversed",
}  # fmt: skip
GATHERS = {"asyncio.gather", "tqdm.asyncio.tqdm.gather", "tqdm.asyncio.tqdm_asyncio.gather"}

# Runners call the argument at this index with the arguments after it.
RUNNERS = {
    "to_thread": 0, "run_in_threadpool": 0, "run_sync": 0, "async_add_executor_job": 0, "submit": 0,
    "run_in_executor": 1,
}  # fmt: skip
MAPPERS = {"map", "imap", "imap_unordered"}

ADDS_ONE = {"append", "appendleft", "add", "insert"}
ADDS_MANY = {"extend", "extendleft", "update"}
TAKES_ONE = {"get", "pop", "popleft", "setdefault"}
BUILTIN_TYPES = {"str", "bytes", "int", "float", "bool", "list", "dict", "set", "tuple", "List", "Dict", "Path"}
BUILTIN_METHODS = {name for kind in (str, list, dict, bytes, set) for name in dir(kind)} | {"popleft", "appendleft"}

# Decorators that change neither what a function is given nor what it returns.
PLAIN_DECORATORS = {
    "staticmethod", "classmethod", "property", "cached_property", "abstractmethod", "override", "final", "wraps",
    "overload", "retry", "on_exception", "traceable", "observe", "sleep_and_retry", "limits", "deprecated",
    "sync_to_async", "async_to_sync", "fixture", "no_grad", "inference_mode",
}  # fmt: skip
CACHES = {"lru_cache", "cache", "cache_resource", "cache_data", "alru_cache"}

# Base classes that neither call a subclass's methods nor look at its attributes.
INERT_BASES = {"object", "ABC", "Generic", "Protocol", "TestCase", "IsolatedAsyncioTestCase"}
MODEL_BASES = {"BaseModel", "BaseSettings", "NamedTuple"}

_HOLDER = re.compile(r"session|\bstate\b|context|\.g\b|ContextVar|\blocal\(|Depends\(|Namespace\(|\[\]", re.IGNORECASE)


def is_dict_constructor(name: str) -> bool:
    return name in ("builtins.dict", "collections.OrderedDict") or (
        name.startswith("openai.types.") and name.endswith("Param")
    )


def may_hold_anything(name: str) -> bool:
    """Whether a third-party value, such as `flask.g.agent` or `pickle.load()`, may be one of the project's objects."""
    return bool(_HOLDER.search(name) or re.match(r"[^(]*\.[a-z_]\w*\(", name))
