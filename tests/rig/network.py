"""A private network for the servers that tests start.

Home Assistant and ESPHome listen on every interface and send multicast, so they run in a network
namespace that has only loopback. The test itself stays outside, where it can still download things,
and reaches a server through `connect` or `forward`.

Run as a script, this is the process that holds the namespace open and hands out sockets made in it.
"""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

LOOPBACK = "127.0.0.1"


class Network(ExitStack):
    """Leaving the `with` block stops every process that was started in the network."""

    def __init__(self):
        super().__init__()
        root = os.geteuid() == 0
        self._lock = threading.Lock()
        self._control, theirs = socket.socketpair()
        with theirs:
            unshare = ["unshare", "--net", *([] if root else ["--map-root-user"])]
            holder = subprocess.Popen([*unshare, sys.executable, "-I", __file__], stdin=theirs)
        self.callback(holder.wait)
        self.enter_context(self._control)
        if not self._control.recv(1):
            self.close()
            raise RuntimeError("Can't make a network namespace: it takes `unshare` and `ip`")
        user = [] if root else ["--user", "--preserve-credentials"]
        self._enter = ["nsenter", f"--target={holder.pid}", "--net", *user]

    def start(self, command, **options):
        """`subprocess.Popen`, inside the network."""
        process = subprocess.Popen([*self._enter, *map(str, command)], **options)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def socket(self):
        """A new TCP socket of the network, to connect or to listen with."""
        with self._lock:
            self._control.sendall(b"?")
            _, (descriptor,), _, _ = socket.recv_fds(self._control, 1, 1)
        os.set_inheritable(descriptor, False)
        return socket.socket(fileno=descriptor)

    def connect(self, port, host=LOOPBACK):
        connection = self.socket()
        try:
            connection.connect((host, port))
        except OSError:
            connection.close()
            raise
        return connection

    def wait_for(self, port, process, timeout=120):
        """Returns once `process` listens on `port`."""
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            assert process.poll() is None, f"{process.args} ended with {process.returncode}"
            with suppress(ConnectionRefusedError), self.connect(port):
                return
            time.sleep(0.05)
        raise TimeoutError(f"{process.args} did not listen on port {port}")

    def forward(self, port):
        """A port on the test's own loopback that leads to `port` in the network."""
        return self._relay(socket.create_server((LOOPBACK, 0)), port, lambda data: None)

    def tap(self, port):
        """Another port in the network that leads to `port`, and all that the server sent by it."""
        listener = self.socket()
        listener.bind((LOOPBACK, 0))
        listener.listen()
        sent = bytearray()
        return self._relay(listener, port, sent.extend), sent

    def _relay(self, listener, port, observe):
        def accept():
            with listener, suppress(OSError):
                while True:
                    _spawn(serve, listener.accept()[0])

        def serve(client):
            with client, suppress(OSError), self.connect(port) as server:
                requests = _spawn(_copy, client, server, lambda data: None)
                _copy(server, client, observe)
                requests.join()

        _spawn(accept)
        self.callback(listener.shutdown, socket.SHUT_RDWR)
        return listener.getsockname()[1]


def _spawn(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _copy(source, target, observe):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            observe(data)
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _hold():
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    subprocess.run(["ip", "link", "set", "lo", "up", "multicast", "on"], check=True)
    subprocess.run(["ip", "route", "add", "224.0.0.0/4", "dev", "lo"], check=True)
    control = socket.socket(fileno=sys.stdin.fileno())
    control.sendall(b"!")
    while control.recv(1):
        with socket.socket() as made:
            socket.send_fds(control, [b"!"], [made.fileno()])


if __name__ == "__main__":
    _hold()
