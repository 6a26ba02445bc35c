// Ties the controls to a session. One thing is heard at a time.

import { Board } from "./board.js";
import { Session } from "./session.js";
import { FILE_RATE, openMicrophone, readRecording } from "./sound.js";
import * as view from "./view.js";
import { $ } from "./view.js";

// It has no message, so it is never shown.
const CANCELLED = new Error();

const boardOption = new Option("USB board", "usb");
let board = null;
let session = null;
let fileName = "";
// While something is being heard, this is what the button does.
let stop = null;

function connect() {
  const engine = $("engine").value;
  let name;
  view.showAbout("Connecting…");
  const opened = new Session(engine, engine === "usb" ? board : null, {
    ready(about) {
      name = about.name;
      view.showEngine(about);
    },
    partial: ({ text }) => view.showWords(text),
    progress: ({ per_cent }) => view.showState("working", `${per_cent} %`),
    result: (result) => view.showResult(result, name, fileName),
    closed(cause) {
      view.showError(cause);
      if (session !== opened) return;
      session = null;
      if (cause !== CANCELLED) view.showAbout("Not connected. Talking will try again.");
    },
  });
  return (session = opened);
}

function cancel() {
  if (stop) session?.close(CANCELLED);
}

function switchEngine() {
  session?.close(CANCELLED);
  view.clearErrors();
  connect();
}

async function hear(work) {
  if (stop) return;
  stop = cancel;
  view.clearErrors();
  view.showWords("");
  view.showLevels([]);
  view.showState("starting");
  try {
    const current = session ?? connect();
    await current.ready;
    await work(current);
  } catch (error) {
    view.showError(error);
  }
  stop = null;
  view.showState("idle");
}

async function hearMicrophone(current) {
  fileName = "";
  const onSamples = (samples) => {
    current.sendAudio(samples);
    view.addLevel(samples);
  };
  const microphone = await openMicrophone(onSamples, (cause) => current.close(cause));
  current.start({ live: true, rate: microphone.rate, language: $("language").value });
  view.showState("listening");
  stop = () => {
    stop = cancel;
    microphone.close();
    current.end();
    view.showState("working");
  };
  await current.next("done").finally(microphone.close);
}

function hearFiles([...files]) {
  if (!files.length) return;
  if (stop) return view.showError(new Error("Wait for this turn to end, then try the file again."));
  hear(async (current) => {
    for (const file of files) {
      const samples = await readRecording(file).catch(view.showError);
      if (!samples) continue;
      fileName = file.name;
      view.showLevels(samples);
      view.showState("working");
      current.start({ live: false, rate: FILE_RATE, language: $("language").value });
      for (let at = 0; at < samples.length; at += FILE_RATE) {
        current.sendAudio(samples.subarray(at, at + FILE_RATE));
      }
      current.end();
      await current.next("done");
    }
  });
}

function press() {
  if (stop) stop();
  else hear(hearMicrophone);
}

function dropBoard(cause) {
  const used = boardOption.selected;
  board = null;
  boardOption.remove();
  $("plug").textContent = "Use a USB board…";
  if (used) {
    session?.close(CANCELLED);
    connect();
  }
  view.showError(cause);
}

async function toggleBoard() {
  view.clearErrors();
  if (board) return board.close().then(() => dropBoard(CANCELLED));
  board = await Board.choose(dropBoard).catch(view.showError);
  if (!board) return;
  $("plug").textContent = "Release the board";
  $("engine").append(boardOption);
  boardOption.selected = true;
  switchEngine();
  $("talk").focus();
}

$("talk").onclick = press;
$("plug").onclick = toggleBoard;
$("engine").onchange = switchEngine;
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  hearFiles(target.files);
  target.value = "";
  $("talk").focus();
};
document.onkeydown = (event) => {
  if (event.key === "Escape") cancel();
  if (event.key === " " && event.target === document.body) {
    event.preventDefault();
    if (!event.repeat) press();
  }
};
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") hearFiles(event.dataTransfer.files);
};

view.showLevels([]);
view.showState("idle");
const devices = await (await fetch("devices")).json();
$("engine").append(...devices.map((name, index) => new Option(name, index, false, index === 0)));
switchEngine();
