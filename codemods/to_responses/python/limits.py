"""Every limit of the analysis. Past one, the answer has a gap that no assumption removes."""

NESTED_SEARCHES = 4
"""Searches that wait for one another, as that for a list's uses does for that of a callee."""
CYCLE_ROUNDS = 4
"""Tries at settling a question that leads back to itself."""
PATH_LENGTH = 7
"""Containers around a value."""
PATHS_PER_NODE = 12
"""Ways into one container. One that holds itself has no end of them."""
NAME_LENGTH = 12
"""Steps in the name of a third-party value."""

RECEIVER_STEPS = 150
"""Steps back from a receiver or a callee."""
SOURCE_FILES = 12
"""Files that a value comes from."""
DATA_FILES = 6
"""Files that a list or a dict reaches."""
RESULT_FILES = 60
"""Files that a result reaches."""
TEXT_FILES = 25
"""Files that a text reaches. Past it, None counts as noticed."""

SEARCH_BYTES = 1_000_000
"""Bytes in the files that one search for a name leads to."""
SWEEP_BYTES = 3_000_000
"""Bytes in all the files of a program that copy records, or that build clients where a call's own is not traced."""
CALLER_FILES = 40
"""Files that use a method's name."""
READER_FILES = 16
"""Files that use an attribute's name."""
WRITER_FILES = 12
"""Files that assign an attribute of that name from outside its class."""
GUESSED_FILES = 4
"""Files with a member that an attribute of an unknown object is guessed to be."""
IMPORTER_FILES = 200
"""Files that import a global."""
MODULE_USERS = 500
"""Files that import a module by its own name, and so may set its globals."""
CLASS_IMPORTER_FILES = 15
"""Files that import a class."""
SUBCLASSES = 30
"""Subclasses whose constructions are looked for."""
INSTANCES = 100
"""Constructions of a class whose instances are followed."""
REFLECTING_FILES = 15
"""Files that get or set attributes by computed names."""
TEST_FUNCTIONS = 150
"""Functions that one test is followed into. Past it, the test may run any call that its file loads."""
