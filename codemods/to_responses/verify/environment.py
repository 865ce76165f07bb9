"""The environment variables of a verified command."""

import os
import re

from to_responses.verify.copies import Copy
from to_responses.verify.guest.children import PROXY_VARIABLES, with_startup

_SAYS_WHERE_A_KEY_IS = r".*_(FILE|PATH|NAME|HEADER)$"
SECRET = re.compile(rf"(?!{_SAYS_WHERE_A_KEY_IS})(.*API_?KEY.*|.*(OPENAI|AZURE).*(KEY|TOKEN|SECRET))", re.IGNORECASE)
# A git hook gets these, and they would lead git in the copy to the real repository.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
STAND_IN_KEY = "sk-stand-in"
# A failing test quotes its source, which the patch changes. The names of the tests that fail are enough to compare.
PYTEST_OPTIONS = "--tb=no -rfE --disable-warnings --color=no"


def fence_variables(proxy: str) -> dict[str, str]:
    """What every process of the run gets, even from a parent that builds its environment from nothing."""
    return dict.fromkeys(PROXY_VARIABLES, proxy) | {
        "no_proxy": "",
        "NO_PROXY": "",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "UV_NO_SYNC": "1",  # `uv run` would point the user's environment at the copy.
    }


def command_environment(copy: Copy, standin_url: str) -> dict[str, str]:
    """The user's own, with no real key, and with paths into the project leading to the copy."""
    variables = {
        name: f"{STAND_IN_KEY}-{name.lower()}"
        if value and SECRET.fullmatch(name)
        else os.pathsep.join(map(copy.relocated, value.split(os.pathsep)))
        for name, value in os.environ.items()
        if name not in REPOSITORY_VARIABLES
    }
    # The module-level client refuses to choose when it finds both kinds of key.
    key = "AZURE_OPENAI_API_KEY" if "AZURE_OPENAI_ENDPOINT" in variables else "OPENAI_API_KEY"
    for name, default in {key: STAND_IN_KEY, "OPENAI_BASE_URL": standin_url, "PYTHONHASHSEED": "0"}.items():
        variables[name] = variables.get(name) or default
    return variables | {
        "COLUMNS": "300",  # A line that is wrapped or cut moves with the length of every id and time in it.
        "PYTHONPATH": with_startup(variables.get("PYTHONPATH", "")),
        "PYTEST_ADDOPTS": f"{variables.get('PYTEST_ADDOPTS', '')} {PYTEST_OPTIONS}",
    }
