// All that the page shows. Text only ever goes in as text: the server's policy forbids the rest.

export const $ = (id) => document.getElementById(id);

const BARS = 80;
const QUIETEST_DB = -60;
const LOUDEST_DB = -10;
const STATES = {
  idle: "Press the button and speak",
  starting: "Getting ready…",
  listening: "Listening…",
  working: "Recognising…",
};
const KINDS = { command: "Command", free: "Not a command", none: "Nothing done" };
const REASONS = {
  accepted: "It fits the grammar, and no other command comes close.",
  no_speech: "No speech was heard. If the level stayed flat, check the microphone or the file.",
  no_grammar: "There is no grammar, so all text is free.",
  no_match: "It is no command, or doesn't fit one well enough.",
  ambiguous: "It could be either of two commands, so neither was taken.",
  too_long: "The speech went on for longer than one turn can be.",
};

function element(tag, textContent = "") {
  return Object.assign(document.createElement(tag), { textContent });
}

function duration(seconds) {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;
}

export function showState(state, detail = "") {
  document.body.dataset.state = state;
  $("status").textContent = `${STATES[state]} ${detail}`;
  $("talk").ariaLabel = state === "idle" ? "Talk" : "Stop";
}

export function showWords(text) {
  $("words").textContent = text;
}

export function showAbout(text) {
  $("about").textContent = text;
}

export function showError({ message }) {
  if (message && !$("error").textContent.includes(message)) $("error").append(`${message}\n`);
}

export function clearErrors() {
  $("error").replaceChildren();
}

export function showEngine({ name, model, grammar, names, languages }) {
  showAbout(`${name} · ${model} · ${grammar}`);
  $("names").replaceChildren(...names.map((each) => element("li", each)));
  $("known").hidden = !names.length;
  const chosen = $("language").value;
  const spelled = new Intl.DisplayNames(["en"], { type: "language" });
  const option = (code) => new Option(spelled.of(code), code, false, code === chosen);
  const choices = languages.length > 1 ? languages.map(option) : [];
  $("language").replaceChildren(new Option("Detect the language", ""), ...choices);
  $("language").hidden = !choices.length;
}

export function addLevel(samples) {
  const power = samples.reduce((sum, x) => sum + x * x, 1e-12) / (samples.length || 1);
  const share = (10 * Math.log10(power) - QUIETEST_DB) / (LOUDEST_DB - QUIETEST_DB);
  const level = Math.round(100 * Math.max(0, Math.min(1, share)));
  const bar = $("level").children.length < BARS ? element("i") : $("level").firstChild;
  bar.style.height = `${level}%`;
  $("level").append(bar);
  $("level").ariaValueNow = level;
}

// Replaces every bar.
export function showLevels(samples) {
  const step = samples.length / BARS;
  for (let bar = 0; bar < BARS; bar++) addLevel(samples.slice(bar * step, (bar + 1) * step));
}

export function showResult(result, engine, file) {
  const { kind, reason, nearest } = result;
  const text = result.text || result.heard;
  const spoken = reason !== "no_speech";
  const took = file
    ? `${duration(result.took_s)} for ${duration(result.end_s)} of audio`
    : spoken && `${duration(result.took_s)} after the last word`;
  const facts = [file, took, kind === "command" && `confidence ${result.confidence} %`, engine];
  const differs = kind !== "command" && nearest && nearest.toLowerCase() !== text.toLowerCase();
  const near = differs ? ` The nearest sentence was “${nearest}”.` : "";
  const card = $("result").content.firstElementChild.cloneNode(true);
  const fill = (part, content) => (card.querySelector(part).textContent = content);
  card.className = kind;
  fill(".kind", reason === "no_grammar" ? "Free text" : KINDS[kind]);
  fill(".text", text || "No words");
  fill(".why", REASONS[reason] + near);
  fill(".facts", facts.filter(Boolean).join(" · "));
  $("results").prepend(card);
  showWords(text);
}
