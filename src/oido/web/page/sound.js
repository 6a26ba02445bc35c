// Mono samples, from the microphone or from a file.

export const FILE_RATE = 16000;

const MICROPHONE_FAULTS = {
  NotAllowedError:
    "This page may not use the microphone. Allow it, beside the address bar, and try again.",
  NotFoundError: "There is no microphone. Plug one in, or drop a recording here.",
  NotReadableError: "The microphone can't be opened. Another program may be using it.",
};

// Calls `onSamples` with each block until it is closed, and `onLost` if it is unplugged.
export async function openMicrophone(onSamples, onLost) {
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule("capture.js");
    // The engine does best on sound that nothing has cleaned up.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    const [track] = stream.getTracks();
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const capture = new AudioWorkletNode(context, "capture", mono);
    capture.port.onmessage = ({ data }) => onSamples(data);
    track.onended = () => onLost(new Error("The microphone was disconnected."));
    context.createMediaStreamSource(stream).connect(capture);
    return {
      rate: context.sampleRate,
      close() {
        capture.port.onmessage = null;
        track.stop();
        if (context.state !== "closed") context.close();
      },
    };
  } catch (error) {
    context.close();
    throw new Error(MICROPHONE_FAULTS[error.name] ?? `The microphone failed: ${error.message}`);
  }
}

export async function readRecording(file) {
  let sound;
  try {
    const context = new OfflineAudioContext(1, 1, FILE_RATE);
    sound = await context.decodeAudioData(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name}: not audio that this browser can read, or damaged.`);
  }
  const mono = new Float32Array(sound.length);
  for (let channel = 0; channel < sound.numberOfChannels; channel++) {
    sound.getChannelData(channel).forEach((x, at) => (mono[at] += x / sound.numberOfChannels));
  }
  return mono;
}
