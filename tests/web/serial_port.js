// Stands in for Web Serial. The test takes what is written, and calls `receive` and `unplug`.

window.serialPort = {
  async open(options) {
    this.options = options;
    this.readable = new ReadableStream({
      start: (source) => (this.source = source),
      cancel: () => (this.source = null),
    });
    this.writable = new WritableStream({ write: (bytes) => written(JSON.stringify([...bytes])) });
  },
  async close() {
    this.closed = true;
  },
  receive(bytes) {
    this.source?.enqueue(Uint8Array.from(bytes));
  },
  unplug() {
    this.readable = null;
    this.source.error(new DOMException("The device has been lost.", "NetworkError"));
    this.source = null;
  },
};
navigator.serial.requestPort = async () => serialPort;
