// Runs on the audio thread, and hands the microphone's samples to the page in blocks.

const BLOCK_S = 0.03;

registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    samples = [];

    process([[channel = []]]) {
      this.samples.push(...channel);
      if (this.samples.length >= BLOCK_S * sampleRate) {
        this.port.postMessage(Float32Array.from(this.samples.splice(0)));
      }
      return true;
    }
  },
);
