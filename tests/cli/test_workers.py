import signal
import subprocess
import sys

import pytest

BUSY = """
import os, signal, time
from to_responses.planning.workers import forked_workers

def work(_):
    os.write(1, b"started\\n")
    time.sleep(30)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with forked_workers(2) as pool:
        list(pool.map(work, range(8)))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(stop):
    with subprocess.Popen(
        [sys.executable, "-c", BUSY], stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as run:
        assert [run.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        run.send_signal(stop)
        # The pipes close only when the last worker has gone.
        assert run.communicate(timeout=20) == (b"", b"")
