"""Whether a file looks like test code. The import graph has the last word."""

import re

from to_responses.python.index.facts import Facts

_TEST_FOLDER = re.compile(r"(^|/)(tests?|testing|__tests__|\w+_tests?)/")
_COLLECTED = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")
_TEST_LIBRARIES = {"pytest", "unittest", "mock", "pytest_asyncio", "pytest_bdd"}


def is_surely_test(path: str, facts: Facts) -> bool:
    """Whether a runner collects the file, and it uses a test library."""
    return "test" in path and bool(_COLLECTED.search(path)) and not _TEST_LIBRARIES.isdisjoint(facts.packages)


def looks_like_test(path: str, facts: Facts) -> bool:
    """Test runners go by names, so a name can make a test of a file, but not of a script that has no test in it."""
    if "test" not in path:
        return False
    if _TEST_FOLDER.search(path) or path.rpartition("/")[2] == "conftest.py" or is_surely_test(path, facts):
        return True
    return bool(_COLLECTED.search(path)) and any(name.startswith(("test", "Test")) for name in facts.defined)


def is_plugin(path: str, facts: Facts) -> bool:
    """Whether a file has fixtures that pytest does not find by itself, so that any test may be given them."""
    return "pytest" in facts.packages and not _COLLECTED.search(path) and "fixture" in facts.names
