"""What runs inside each Python process of a verified command.

The interpreter is the user's, from Python 3.8 on, so this package imports only the standard library and itself.
"""
