"""Python runs this at start-up in each process of a verified command, since `verify` puts the folder on PYTHONPATH."""

import os
import sys


def _start() -> None:
    import importlib.machinery
    import importlib.util

    def load(spec: "importlib.machinery.ModuleSpec | None") -> None:
        if spec and spec.loader:
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)

    here = os.path.dirname(__file__)
    load(importlib.util.spec_from_file_location("_verify_guest", os.path.join(os.path.dirname(here), "__init__.py")))
    importlib.import_module("_verify_guest.setup").set_up()
    # This module hides the environment's own.
    load(importlib.machinery.PathFinder.find_spec("sitecustomize", [each for each in sys.path if each != here]))


if "TO_RESPONSES_VERIFY" in os.environ and hasattr(sys, "addaudithook"):
    _start()
