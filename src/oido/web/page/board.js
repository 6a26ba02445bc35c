// A board on one of the browser's serial ports. This carries its bytes, and knows nothing of them.

const BAUD = 921600;

export class Board {
  onBytes = () => {};
  #closing = false;

  // Null if the person chose none. `onLost` is called if it is unplugged.
  static async choose(onLost) {
    if (!navigator.serial) {
      throw new Error(
        "This browser has no Web Serial. Use Chrome or Edge, " +
          "or run oido web with --device serial://PATH.",
      );
    }
    const port = await navigator.serial.requestPort().catch(() => null);
    if (!port) return null;
    try {
      await port.open({ baudRate: BAUD, bufferSize: 1 << 16 });
    } catch {
      throw new Error(
        "The port can't be opened. Close any program or tab that is using it; " +
          "on Linux, join the group that owns it (often dialout).",
      );
    }
    return new Board(port, onLost);
  }

  constructor(port, onLost) {
    this.writer = port.writable.getWriter();
    this.finished = this.#read(port).then(() => {
      if (!this.#closing) onLost(new Error("The USB board was unplugged."));
    });
  }

  // A write fails only when the port has gone, which the reader reports.
  write(bytes) {
    this.writer.write(bytes).catch(() => {});
  }

  close() {
    this.#closing = true;
    this.reader.cancel().catch(() => {});
    return this.finished;
  }

  async #read(port) {
    // After a framing error or an overrun the port has a new stream; once unplugged, it has none.
    while (port.readable && !this.#closing) {
      this.reader = port.readable.getReader();
      try {
        for (let got; !(got = await this.reader.read()).done; ) this.onBytes(got.value);
      } catch {
        // The link repeats whatever was lost.
      }
      this.reader.releaseLock();
    }
    await this.writer.abort().catch(() => {});
    await port.close().catch(() => {});
  }
}
