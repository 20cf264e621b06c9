// The form: what is typed becomes a request, a curl line and a drawn result.

import { PLAIN, VIEWS, element, number } from "./views.js";

const byId = (id) => document.getElementById(id);
const info = await (await fetch("info")).json();
const view = VIEWS[info.task] ?? PLAIN;
const url = new URL(view.path ?? "predict", location.href);
const options = Object.fromEntries(Object.entries(view.options ?? {}).filter(([name]) => info.options.includes(name)));
if (options.top) options.top = Math.min(options.top, info.limits.top);

// What isn't a number is sent as it is, for the server to refuse.
const numbers = (text) => text.split(/[\s,;]+/).filter(Boolean).map((part) => (isNaN(part) ? part : Number(part)));
const input = {
  text: { prompts: [view.prompt ?? "Text"], fields: ([text]) => ({ text }) },
  pair: { prompts: ["First text", "Second text"], fields: (text) => ({ text }) },
  row: { prompts: [`${info.width} numbers, with commas or spaces`], fields: ([text]) => ({ row: numbers(text) }) },
}[info.input];

const boxes = input.prompts.map((prompt, place) => {
  const box = Object.assign(element("textarea"), { id: `text${place}`, dir: "auto", spellcheck: false });
  box.rows = input.prompts.length > 1 ? 2 : 3;
  byId("fields").append(Object.assign(element("label", "", prompt), { htmlFor: box.id }), box);
  return box;
});
const typed = () => boxes.map((box) => box.value);
const body = () => JSON.stringify({ ...input.fields(typed()), ...options });
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function showCurl() {
  byId("curl").textContent = `curl ${quoted(url.href)} -H 'Content-Type: application/json' -d ${quoted(body())}`;
  byId("copy").textContent = "Copy";
}

async function drawn() {
  const [text] = typed();
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: body() };
  const response = await fetch(url, request).catch(() => null);
  const result = await response?.json().catch(() => null);
  if (response?.ok && result) return view.draw(result, text, info).filter(Boolean);
  return [element("p", "error", result?.detail ?? "The server doesn't answer. Is it still running?")];
}

// One request at a time, so that typing can't pile work onto a slow model or show an old answer last.
let isRunning = false;
let isStale = false;
async function run() {
  isStale = true;
  if (isRunning) return;
  isRunning = true;
  try {
    while (isStale) {
      isStale = false;
      const nodes = typed().some((text) => text.trim()) ? await drawn() : [];
      byId("result").replaceChildren(...nodes);
      byId("result").hidden = !nodes.length;
    }
  } finally {
    isRunning = false;
  }
}

let timer;
byId("form").addEventListener("input", () => {
  showCurl();
  clearTimeout(timer);
  timer = setTimeout(run, 150);
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
byId("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
byId("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(byId("curl").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(byId("curl")); // there is no clipboard over plain HTTP, except on localhost
    byId("copy").textContent = "Press Ctrl+C";
  }
});

const task = { lm: "language model", vectors: "word vectors" }[info.task] ?? info.task;
document.title = `textwren ${task}`;
const labels = info.labels && `${number(info.labels.length)} labels`;
byId("facts").textContent = [task, info.model, labels].filter(Boolean).join(" · ");
byId("limits").textContent = `Up to ${number(info.limits.texts)} texts and ${number(info.limits.bytes)} bytes a request`;
showCurl();
boxes[0].focus();
