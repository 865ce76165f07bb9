"""Runs a fixture under `verify` with the SDK already imported: for `ask SOCKET`, `serve SOCKET` forks."""

import os
import socket
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def ask(address):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [repr((os.getcwd(), dict(os.environ))).encode()], [0, 1, 2])
        sys.exit(int(server.recv(8) or 9))


def serve(address):
    """It ends when its standard input closes."""
    import select
    import signal

    listener = socket.create_server(address, family=socket.AF_UNIX)
    sys.path.insert(0, os.path.join(ROOT, "tests/support"))
    import worker

    from to_responses.standin.server import StandIn

    with StandIn() as standin:
        os.environ.update(OPENAI_BASE_URL=standin.url, OPENAI_API_KEY="warm-up")
        worker.skip_certificates()
        worker.warm_up()
    from to_responses.verify.guest.setup import set_up

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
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
    {"ask": ask, "serve": serve}[sys.argv[1]](sys.argv[2])
