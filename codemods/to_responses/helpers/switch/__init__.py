"""The parts of `responses_switch.py`, the module that `switch` writes.

They import no SDK.
"""
