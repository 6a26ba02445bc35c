"""A private network for the servers that tests start.

Home Assistant and ESPHome listen on every interface and send multicast, so they run in a network
namespace that has only loopback. The test itself stays outside, where it can still download things,
and reaches a server through `connect` or `forward`.

Run as a script, this is the process that holds the namespace open and hands out sockets made in it.
"""

import os
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

LOOPBACK = "127.0.0.1"

_TCP, _PACKETS = b"t", b"p"
_SOCKETS = {_TCP: (), _PACKETS: (socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(3))}  # ETH_P_ALL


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

    def socket(self, kind=_TCP):
        """A new TCP socket of the network, to connect or to listen with."""
        with self._lock:
            self._control.sendall(kind)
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
        return Relay(self, socket.create_server((LOOPBACK, 0)), port).port

    def relay(self, port):
        """From another port in the network to `port`."""
        listener = self.socket()
        listener.bind((LOOPBACK, 0))
        listener.listen()
        return Relay(self, listener, port)

    def tap(self, port):
        """Another port in the network that leads to `port`, and all that the server sent by it."""
        relay, sent = self.relay(port), bytearray()
        relay.on_reply = sent.extend
        return relay.port, sent

    @contextmanager
    def capture(self):
        """A list that gets every packet in the network, from its IP header on."""
        packets, over = [], threading.Event()

        def read():
            while select.select([sniffer], [], [], 0.05)[0] or not over.is_set():
                with suppress(BlockingIOError):
                    packet, address = sniffer.recvfrom(1 << 17, socket.MSG_DONTWAIT)
                    packets.extend([packet] * (address[2] == socket.PACKET_OUTGOING))

        with self.socket(_PACKETS) as sniffer:
            sniffer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 26)
            reader = _spawn(read)
            try:
                yield packets
            finally:
                over.set()
                reader.join()


class Relay:
    """Passes connections on. `on_request` and `on_reply` see the bytes before they go."""

    def __init__(self, network, listener, target):
        self.port = listener.getsockname()[1]
        self.on_request = self.on_reply = lambda data: None
        self._open = set()
        _spawn(self._accept, listener, lambda: network.connect(target))
        network.callback(listener.shutdown, socket.SHUT_RDWR)

    def drop(self):
        """Breaks off the connections that are open."""
        for end in list(self._open):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener, connect):
        with listener, suppress(OSError):
            while True:
                _spawn(self._serve, listener.accept()[0], connect)

    def _serve(self, client, connect):
        with client, suppress(OSError), connect() as server:
            self._open |= {client, server}
            requests = _spawn(_copy, client, server, lambda data: self.on_request(data))
            _copy(server, client, lambda data: self.on_reply(data))
            requests.join()
            self._open -= {client, server}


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
    while kind := control.recv(1):
        with socket.socket(*_SOCKETS[kind]) as made:
            socket.send_fds(control, [b"!"], [made.fileno()])


if __name__ == "__main__":
    _hold()
