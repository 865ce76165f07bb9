"""The built-in containers, and the library calls that make or fill one."""

DICTS = {"builtins.dict", "collections.OrderedDict"}
COPIES = {
    "builtins.list", "builtins.tuple", "builtins.sorted", "builtins.set", "collections.deque", "copy.copy",
    "copy.deepcopy", "itertools.islice", "builtins.iter", "builtins.reversed",
}  # fmt: skip
"""These make a new container with the items of their first argument."""
GATHERS = {"asyncio.gather", "tqdm.asyncio.tqdm.gather", "tqdm.asyncio.tqdm_asyncio.gather"}
QUEUES = {"queue.Queue", "queue.SimpleQueue", "queue.LifoQueue", "asyncio.Queue", "asyncio.LifoQueue"}
VIEWS = {"builtins.zip", "builtins.enumerate"}
MAKERS = DICTS | COPIES | GATHERS | QUEUES | VIEWS
KEEPING_BASES = {*DICTS, "builtins.list", "collections.UserDict", "collections.UserList", "types.SimpleNamespace"}
"""A subclass of one of these keeps what its constructor is given."""
PICKS_ONE = {"builtins.max", "builtins.min", "random.choice"}
PICKS_SOME = {
    "builtins.filter", "random.sample", "random.choices", "itertools.chain", "itertools.cycle", "itertools.takewhile",
    "itertools.dropwhile", "itertools.filterfalse",
}  # fmt: skip
"""These look at the items of a container, and give back one or several of them."""

ADDS_ONE = {"append", "appendleft", "add", "insert", "put", "put_nowait"}
ADDS_MANY = {"extend", "extendleft", "update"}
TAKES_ONE = {"get", "pop", "popleft", "setdefault", "get_nowait"}
REMOVES = {"pop", "popitem", "popleft", "clear", "remove"}
LEAVES_ITEMS = {"clear", "reverse", "keys", "empty", "full", "qsize", "task_done", "join"}
"""These methods neither read the items nor hand them on."""
METHODS = {name for kind in (str, list, dict, bytes, set) for name in dir(kind)} | ADDS_ONE | ADDS_MANY | TAKES_ONE
METHODS |= LEAVES_ITEMS

SCALAR_TYPES = {"builtins.str", "builtins.bytes", "builtins.int", "builtins.float", "builtins.bool", "pathlib.Path"}
CONTAINER_TYPES = {"builtins.list", "builtins.dict", "builtins.set", "builtins.tuple", "typing.List", "typing.Dict"}
