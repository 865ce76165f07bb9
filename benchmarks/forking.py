"""Runs a fixture under `verify` with the SDK already imported. As a script, it forks for each `Forked`."""

import os
import select
import signal
import socket
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Forked:
    """Takes the place of `Popen`, for a command that is the address of the server."""

    def __init__(self, words, *, cwd, env, stdin, stdout, stderr, start_new_session):
        self.server, self.returncode = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET), None
        self.server.connect(words[0])
        socket.send_fds(self.server, [repr((str(cwd), env)).encode()], [it.fileno() for it in (stdin, stdout, stderr)])
        self.pid = int(self.server.recv(16))

    def poll(self):
        return self.wait() if select.select([self.server], [], [], 0.5)[0] else None

    def wait(self):
        if self.returncode is None:
            with self.server:
                self.returncode = int(self.server.recv(16) or -signal.SIGKILL)
        return self.returncode


def serve(address):
    """It ends when its standard input closes."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(address)
    listener.listen()
    sys.path.insert(0, os.path.join(ROOT, "tests/support"))
    import worker

    from to_responses.standin.server import StandIn

    with StandIn() as standin:
        os.environ.update(OPENAI_BASE_URL=standin.url, OPENAI_API_KEY="warm-up")
        worker.skip_certificates()
        worker.warm_up()
    from to_responses.verify.guest.setup import set_up

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print("ready", flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                client.send(str(run_in_place_of(client, set_up, worker)).encode())
                os._exit(0)


def run_in_place_of(client, set_up, worker):
    message, streams, _, _ = socket.recv_fds(client, 1 << 20, 3)
    folder, environment = worker.ast.literal_eval(message.decode())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.setsid()
    client.send(str(os.getpid()).encode())
    os.environ.clear()
    os.environ.update(environment)
    set_up()
    show = worker.traceback.print_exc
    worker.traceback.print_exc = lambda: (sys.audit("sys.excepthook", None, *sys.exc_info()), show())  # As Python does.
    report = worker.run_project(folder, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    os.write(1, report["stdout"].encode())
    os.write(2, report["stderr"].encode())
    return int(report["ending"] != "finished")


if __name__ == "__main__":
    serve(sys.argv[1])
