"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Strings are only ever appended as text nodes, so no markup in them is parsed.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function indented(text) {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}

const code = (text) => element("pre", { tabIndex: 0 }, text);

function step(line) {
  const what = element("div", {}, element("span", {}, line.text));
  if (line.request) {
    what.append(element("details", {}, element("summary", {}, "Request"), code(indented(line.request))));
  }
  const who = element("div", {}, element("b", {}, line.actor), " ", element("small", {}, `${line.ms}\u00a0ms`));
  const item = element("li", {}, who, what);
  item.dataset.actor = line.actor;
  return item;
}

async function openCell({ column, scenario }) {
  const cell = (await unpack(data.cells[column]))[scenario];
  const links = cell.links.filter((link) => link.startsWith("https://"));
  byId("cell-body").replaceChildren(
    element("h2", { id: "cell-title" }, cell.title || scenario),
    element("p", { className: "note" }, `${scenario}: ${column.split("/").join(", ")} wire`),
    element("p", { className: "verdict" }, `${cell.verdict.toUpperCase()}. ${cell.reason.replaceAll("`", "")}`),
    element("p", {}, cell.why),
    element("p", { className: "note" }, `How we know that this happens: ${cell.source}.`),
    ...links.map((href) => element("p", { className: "note" }, "Source: ", element("a", { href }, href))),
    ...cell.fixes.flatMap((fix) => [
      element("h3", {}, `The fix (${fix.kind}): hardening.py, line ${fix.line}`),
      code(fix.code),
    ]),
    element("h3", {}, "Reproduce it"),
    code(cell.command),
    element("h3", {}, "Timeline"),
    element("ol", { className: "timeline" }, ...cell.timeline.map(step)),
  );
  byId("cell").showModal();
  byId("cell").scrollTop = 0;
}

// A matrix is one stop for the Tab key, and the arrows move within it.
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const shownRows = (matrix) => [...matrix.tBodies[0].rows].filter((row) => byId("everything").checked || !row.matches(".clean"));

function makeTabStop(matrix, button) {
  matrix.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  button?.setAttribute("tabindex", "0");
}

for (const matrix of document.querySelectorAll(".matrix")) {
  const reset = () => makeTabStop(matrix, shownRows(matrix)[0]?.querySelector("button"));
  if (!document.querySelector(".matrix tbody tr:not(.clean)")) byId("everything").checked = true;
  reset();
  byId("everything").addEventListener("change", reset);
  matrix.addEventListener("click", ({ target }) => target.matches("button") && openCell(target.dataset));
  matrix.addEventListener("keydown", (event) => {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    const [down, right] = MOVES[event.key];
    const rows = shownRows(matrix);
    let cell = event.target.closest("td");
    do cell = rows[rows.indexOf(cell.parentElement) + down]?.cells[cell.cellIndex + right];
    while (cell && !cell.querySelector("button"));
    if (cell) makeTabStop(matrix, cell.querySelector("button"));
    cell?.querySelector("button").focus();
  });
}

function showSides() {
  for (const side of ["left", "right"]) {
    const text = data.impls[byId(side).value][byId("what").value];
    byId(`${side}-text`).textContent = indented(text ?? "Not there, or its folder was not given with --impl.");
  }
}

const views = new Set(["agent.py", "hardening.py", ...Object.values(data.impls).flatMap(Object.keys)]);
byId("what").append(...[...views].map((name) => new Option(name)));
for (const id of ["what", "left", "right"]) byId(id).addEventListener("change", showSides);
showSides();
