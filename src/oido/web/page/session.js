// The WebSocket to one engine. docs/web.md lists its messages.

const AUDIO = 0;
const SERIAL = 1;

export class Session {
  #socket;
  #waiting = {};
  #fail;
  #failure = new Promise((_, reject) => (this.#fail = reject));

  // `handlers` has a function for each event, and `closed`, which is told the cause.
  constructor(engine, board, handlers) {
    this.#socket = new WebSocket(`ws://${location.host}/talk/${engine}`);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return board.write(new Uint8Array(data));
      const message = JSON.parse(data);
      if (message.event === "error") return this.close(new Error(message.text));
      handlers[message.event]?.(message);
      this.#waiting[message.event]?.();
    };
    this.#socket.onclose = () =>
      this.close(new Error("oido web has stopped. Start it again, then try once more."));
    if (board) board.onBytes = (bytes) => this.#sendBytes(SERIAL, bytes);
    this.#failure.catch(handlers.closed);
    this.ready = this.next("ready");
    this.ready.catch(() => {});
  }

  // Waits for an event, or fails with the cause of closing.
  next(event) {
    return Promise.race([new Promise((done) => (this.#waiting[event] = done)), this.#failure]);
  }

  start(request) {
    this.#send(JSON.stringify(request));
  }

  sendAudio(samples) {
    const clipped = (x) => Math.max(-32768, Math.min(32767, Math.round(x * 32768)));
    this.#sendBytes(AUDIO, new Uint8Array(new Int16Array(samples.map(clipped)).buffer));
  }

  end() {
    this.#send("end");
  }

  close(cause) {
    this.#socket.onmessage = null;
    this.#socket.close();
    this.#fail(cause);
  }

  #sendBytes(kind, bytes) {
    const message = new Uint8Array(1 + bytes.length).fill(kind, 0, 1);
    message.set(bytes, 1);
    this.#send(message);
  }

  #send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }
}
