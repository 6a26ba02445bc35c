"""A USB cable to a satellite's serial port, which a test can pull out or make noisy."""

import os
import select
import threading
import tty
from contextlib import ExitStack, suppress


class Cable:
    """`path` is the computer's end. As with USB, it goes away when the device does."""

    def __init__(self, satellite):
        self.path = satellite.folder / "ttyACM0"
        self.distort = None
        """If set, it gets all bytes in either direction, and gives those to pass on."""
        self._satellite = satellite
        self._pulled = threading.Event()

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *exception):
        self.pull()

    def plug_in(self):
        device = os.open(self._satellite.serial_path, os.O_RDWR | os.O_NOCTTY)
        computer, port = os.openpty()
        tty.setraw(port)
        self.path.symlink_to(os.ttyname(port))
        self._pulled.clear()
        self._carrier = threading.Thread(target=self._carry, args=(device, computer, port))
        self._carrier.start()

    def pull(self):
        self._pulled.set()
        self._carrier.join()

    def _carry(self, device, computer, port):
        other = {device: computer, computer: device}
        waiting = {device: b"", computer: b""}
        with ExitStack() as ends, suppress(OSError):
            for end in (device, computer, port):
                os.set_blocking(end, False)
                ends.callback(os.close, end)
            ends.callback(self.path.unlink)
            while not self._pulled.is_set():
                readable, writable, _ = select.select(other, filter(waiting.get, other), [], 0.1)
                for end in writable:
                    waiting[end] = waiting[end][os.write(end, waiting[end]) :]
                for end in readable:
                    if not (data := os.read(end, 1 << 16)):
                        return
                    waiting[other[end]] += self.distort(data) if self.distort else data
