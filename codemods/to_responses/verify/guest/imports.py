"""Patching a module when the program imports it, so that a process pays only for what it uses."""

from __future__ import annotations

import importlib.util
import sys
from typing import Any, Callable


class _Waiter:
    def __init__(self, name: str, patch: Callable[[Any], None]) -> None:
        self.name, self.patch, self.searching = name, patch, False

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name != self.name or self.searching:
            return None
        self.searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                if module.__name__ == name:
                    self.patch(module)

            spec.loader.exec_module = execute_and_patch
        return spec


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Waiter(name, patch))
