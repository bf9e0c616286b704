const PROFILES = ["stock", "hardened"];
const MARKS = { pass: "✓", guarded: "held", twice: "twice", fail: "fail", unsupported: "no fix", error: "error", not_applicable: "n/a" };
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const marks = new Map();
for (const [column, own] of Object.entries(data.marks)) {
  own.forEach((mark, index) => mark && marks.set(`${column}/${data.scenarios[index][0]}`, mark));
}

function markText([verdict, repeats, hasNote]) {
  const again = repeats ? `${verdict === "pass" ? "" : " "}+${repeats}` : "";
  return MARKS[verdict] + (hasNote ? "*" : "") + again;
}

// Each takes a scenario's marks, as one list of the impls that ran it for each profile shown.
const SHOWS = {
  trouble: (row) => row.flat().some((mark) => !["✓", "n/a"].includes(markText(mark))),
  differ: (row) => row.some((own) => new Set(own.map(markText).filter((text) => text !== "n/a")).size > 1),
  all: () => true,
};
let drawnFilters;

function cellLink(choices, impl, profile, name) {
  const cell = [impl, profile, choices.wire, name].join("/");
  const mark = marks.get(cell);
  if (!mark) return element("span", {}, "–");
  const [verdict, repeats] = mark;
  const again = repeats ? `, ${counted(repeats, "repeated payment")}` : "";
  const attributes = {
    href: addressOf({ ...choices, at: "behaviour", cell }),
    class: verdict + (repeats ? " repeated" : ""),
    tabindex: -1,
    "aria-label": `${impl} ${profile} ${name}: ${verdict === "twice" ? "charged twice" : verdict}${again}`,
  };
  return element("a", attributes, markText(mark));
}

function drawMatrix(choices) {
  const filters = Object.fromEntries([...FILTERS, "impls"].map((name) => [name, choices[name]]));
  const wire = oneOf(choices.wire, data.wires);
  const profiles = PROFILES.includes(choices.profile) ? [choices.profile] : PROFILES;
  const columns = implsOf(choices).length ? implsOf(choices) : impls;
  const marksOf = (name) => profiles.map((p) => columns.map((impl) => marks.get([impl, p, wire, name].join("/"))).filter(Boolean));
  const ran = [...scenarios.keys()].filter((name) => marksOf(name).flat().length);
  const usual = ran.some((name) => SHOWS.trouble(marksOf(name))) ? "trouble" : "all";
  const show = oneOf(choices.show, Object.keys(SHOWS), usual);

  byId("wire").value = wire;
  byId("show").value = choices.only ? "linked" : show;
  byId("profile").value = oneOf(choices.profile, PROFILES, "both");
  // Drawing it again would take the focus from the cell that a dialog gives it back to.
  if (drawnFilters === (drawnFilters = JSON.stringify(filters))) return;

  const isLinked = (name) => choices.only?.split(",").some((one) => one === name || one === scenarios.get(name).group) ?? true;
  const shown = ran.filter((name) => isLinked(name) && SHOWS[show](marksOf(name)));
  const heading = (impl) => element(
    "th", { scope: "col" }, element("span", {}, impl),
    element("div", { class: "pair" }, ...profiles.map((p) => element("small", {}, p === "stock" || profiles.length === 1 ? p : "hard."))),
  );
  const row = (name) => element(
    "tr", {},
    element("th", { scope: "row" }, element("span", {}, name), " ", element("small", {}, scenarios.get(name).title)),
    ...columns.map((impl) => element("td", {}, element("div", { class: "pair" }, ...profiles.map((p) => cellLink({ ...filters, wire }, impl, p, name))))),
  );
  const matrix = byId("matrix");
  matrix.style.setProperty("--columns", columns.length);
  matrix.classList.toggle("few", columns.length <= 4);
  matrix.replaceChildren(
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "Scenario"), ...columns.map(heading))),
    element("tbody", {}, ...shown.map(row)),
  );
  makeTabStop(matrix.querySelector("a"));
  byId("count").textContent = `Showing ${shown.length} of ${counted(ran.length, "scenario")}.`;
  byId("everything").hidden = shown.length === ran.length;
  byId("everything").setAttribute("href", addressOf({ ...filters, at: "behaviour", show: "all", only: "" }));
  byId("stacked").hidden = profiles.length === 1;
}

function filter({ target }) {
  go({ at: "behaviour", [target.id]: target.value, ...(target.id === "show" && { only: "" }) });
}

// The matrix is one stop for the Tab key, and the arrows move within it.
function makeTabStop(link) {
  byId("matrix").querySelector('a[tabindex="0"]')?.setAttribute("tabindex", "-1");
  link?.setAttribute("tabindex", "0");
}

function move(event) {
  // With a modifier the key is the browser's: Alt+Left is Back.
  if (!(event.key in MOVES) || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [down, right] = MOVES[event.key];
  const grid = [...byId("matrix").tBodies[0].rows].map((row) => [...row.querySelectorAll(".pair > *")]);
  let row = grid.findIndex((places) => places.includes(event.target));
  let column = grid[row].indexOf(event.target);
  let next;
  do next = grid[(row += down)]?.[(column += right)];
  while (next && !next.matches("a"));
  next?.focus({ preventScroll: true });
}
