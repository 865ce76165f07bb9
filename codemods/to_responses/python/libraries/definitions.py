"""What library decorators and base classes do with the project's functions and classes, by resolved name."""


def _in(*modules: str, names: str) -> set[str]:
    return {f"{module}.{name}" for module in modules for name in names.split()}


_TYPING = ("typing", "typing_extensions")
_PYDANTIC = ("pydantic", "pydantic.v1", "pydantic.main", "pydantic_settings")

PROPERTIES = {"builtins.property", "functools.cached_property", "django.utils.functional.cached_property"}
CONTEXT_MANAGERS = _in("contextlib", names="contextmanager asynccontextmanager")
FIXTURES = _in("pytest", "pytest_asyncio", names="fixture yield_fixture")
PLAIN_DECORATORS = {
    *PROPERTIES, *CONTEXT_MANAGERS, *FIXTURES, "builtins.staticmethod", "builtins.classmethod", "abc.abstractmethod",
    *_in(*_TYPING, names="override final overload deprecated"), "warnings.deprecated", "deprecated.deprecated",
    "functools.wraps", "tenacity.retry", "retrying.retry", "retry.retry", "stamina.retry", "backoff.on_exception",
    "langsmith.traceable", "langsmith.run_helpers.traceable", "langfuse.observe", "langfuse.decorators.observe",
    *_in("ratelimit", names="sleep_and_retry limits"), *_in("asgiref.sync", names="sync_to_async async_to_sync"),
    *_in("torch", names="no_grad inference_mode"),
}  # fmt: skip
"""These change neither what a function is given nor what it returns, unless they are given code that does."""
TEST_DECORATORS = ("pytest.mark.", "unittest.mock.patch", "mock.patch", "unittest.skip")
ERROR_CALLBACKS = {"giveup", "on_backoff", "on_giveup", "before_sleep", "retry_on_exception", "on", "wait", "stop"}
"""A retry decorator gives the code under these keywords an error, and never a result."""
ERROR_PREDICATES = {"tenacity.retry_if_exception"}
CACHES = {
    "functools.lru_cache", "functools.cache", "streamlit.cache_resource", "streamlit.cache_data", "async_lru.alru_cache"
}  # fmt: skip

RECORD_DECORATORS = {
    "dataclasses.dataclass", "pydantic.dataclasses.dataclass", *_in("attr", "attrs", names="define frozen")
}  # fmt: skip
PLAIN_CLASS_DECORATORS = {
    *RECORD_DECORATORS, *_in(*_TYPING, names="final runtime_checkable deprecated"), "functools.total_ordering",
    "enum.unique",
}  # fmt: skip

PROTOCOLS = _in(*_TYPING, names="Protocol")
TYPED_DICTS = _in(*_TYPING, names="TypedDict")
NAMED_TUPLES = _in(*_TYPING, names="NamedTuple")
TEST_CASES = _in("unittest", names="TestCase IsolatedAsyncioTestCase") | {"django.test.TestCase"}
INERT_BASES = {"builtins.object", "abc.ABC", "abc.ABCMeta", *_in(*_TYPING, names="Generic"), *PROTOCOLS, *TEST_CASES}
"""These neither call a subclass's methods nor look at its attributes."""
BLIND_TO_FIELDS = {*INERT_BASES, "threading.Thread"}
"""These may call a subclass's methods, but do not look at its attributes."""
SETTINGS_BASES = _in(*_PYDANTIC, names="BaseSettings")
MODEL_BASES = {*_in(*_PYDANTIC, names="BaseModel"), *SETTINGS_BASES, *NAMED_TUPLES}
MOCK_NAMES = {
    "ANY", "AsyncMock", "DEFAULT", "MagicMock", "Mock", "NonCallableMagicMock", "NonCallableMock", "PropertyMock",
    "call", "create_autospec", "mock_open", "patch", "seal", "sentinel",
}  # fmt: skip
"""What `from unittest.mock import *` gives."""
ENUMS = _in("enum", names="Enum IntEnum StrEnum Flag IntFlag")
WITH_PUBLIC_HOOKS = (
    "builtins.", "enum.", "threading.", "multiprocessing.", "http.", "tkinter.", "customtkinter.", "PyQt", "PySide",
    "discord.", "django.", "rest_framework.", "flask", "torch.", "textual.", "homeassistant.", "cmd.", "kivy.", "wx.",
)  # fmt: skip
"""The base classes of these packages call no method of a subclass whose name starts with an underscore."""
