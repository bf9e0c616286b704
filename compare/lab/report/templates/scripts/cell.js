const VERDICTS = {
  pass: "It passed.",
  guarded: "Only the airline stopped a payment.",
  fail: "It failed.",
  unsupported: "It failed, and no public API allows a fix.",
  error: "It could not be judged.",
  not_applicable: "The fault cannot happen.",
};
const SOURCES = {
  recorded: "We know that this happens from a recording of a real provider.",
  documented: "We know that this happens from a provider's docs or SDK.",
  reported: "We know that this happens from a public bug report.",
  constructed: "We constructed this scenario. It is plausible, but has no source.",
};
let drawnCell;

function summary(cell, [impl, profile, wire, name]) {
  const other = PROFILES.find((each) => each !== profile);
  const twin = [impl, other, wire, name].join("/");
  const twinLink = element("a", { href: addressOf({ at: "behaviour", wire, cell: twin }) }, `See the ${other} run`);
  const links = cell.links.filter((link) => link.startsWith("https://"));
  return [
    element("p", {}, element("b", {}, cell.title || name), element("br", {}), ...coded(cell.why)),
    element("p", { class: `verdict ${cell.verdict}` }, element("b", {}, VERDICTS[cell.verdict]), " ", ...coded(cell.reason)),
    marks.has(twin) && element("p", {}, cell.mended && "The stock run had a fault here, and shows the fix. ", twinLink, ` (${markText(marks.get(twin))}).`),
    note(SOURCES[cell.source], ...links.flatMap((href) => [element("br", {}), element("a", { href }, href)])),
  ];
}

const hardeningLink = (impl) => element("a", { href: addressOf({ at: "beside", what: "hardening.py", left: impl, right: impl }) }, "hardening.py");

function markedFix(fix, pack, impl) {
  const what = fix.is_diff ? "edits" : "methods";
  return [
    element("p", {}, ...coded(fix.why.charAt(0).toUpperCase() + fix.why.slice(1))),
    fix.warning && element("p", { class: "warning" }, ...coded(fix.warning)),
    ...(fix.code ? [element("p", {}, "Paste this below your program's imports. ", copier("Copy the code", `${fix.code}\n`)), source(fix.code)] : []),
    element("p", {}, ...coded(fix.where), " ", copier(`Copy the ${what}`, `${fix.registration}\n`)),
    fix.is_diff ? edits(fix.registration) : source(fix.registration),
    note(
      `This is a ${fix.kind === "setting" ? "setting" : "custom fix"}, from line ${fix.line} of the impl's `, hardeningLink(impl), ". ",
      ...coded(pack.isBundled && fix.is_diff ? `\`compare new --standalone --from ${impl} FOLDER\` gives you that script.` : ""),
    ),
  ];
}

function guardFile() {
  const text = byId("guard").textContent;
  const href = URL.createObjectURL(new Blob([text], { type: "text/x-python" }));
  return element("p", {}, copier("Copy once.py", text), " ", element("a", { href, download: "once.py" }, "Save once.py"));
}

function payingOnce(recipe, pack, impl) {
  const others = element("a", { href: "#recipes" }, "The recipes for other kinds of service");
  return [
    element("p", {}, element("b", {}, `${recipe.title}.`), " ", ...coded(recipe.why)),
    element("p", {}, ...coded(`Put the guard's file beside your program, from here or with \`${recipe.command}\`.`)),
    guardFile(),
    element("p", {}, "Then paste these lines. ", copier("Copy the code", `${recipe.code}\n`)),
    source(recipe.code),
    note(others, " are under Whichever you pick.", ...(pack.isBundled ? [" The hardened profile adds the guard in its ", hardeningLink(impl), "."] : [])),
  ];
}

function theFix(cell, pack, impl) {
  const recipes = pack.recipes.filter(({ service }) => service === cell.recipe);
  const parts = [
    ...(cell.fixes ?? []).map((number) => markedFix(pack.fixes[number], pack, impl)),
    ...recipes.map((recipe) => payingOnce(recipe, pack, impl)),
  ];
  if (parts.length < 2) return parts[0] ?? (cell.instead ? [element("p", {}, cell.instead)] : []);
  return [
    element("p", {}, `The fix has ${parts.length} parts. The hardened run passed with all of them.`),
    ...parts.flatMap((part, at) => [element("h4", {}, `Part ${at + 1}`), ...part]),
  ];
}

function reproduction({ command }) {
  const install = [...byId("install").children].map((part) => part.cloneNode(true));
  const file = command.endsWith(" FILE") && note("In place of FILE, give the path of the scenario's file.");
  return [...install, element("p", {}, "Then run:"), element("pre", {}, command), file];
}

async function drawCell({ cell: key }) {
  const dialog = byId("cell");
  if (!key) dialog.close();
  else if (!dialog.open) dialog.showModal();
  if (drawnCell === (drawnCell = key) || !key) return;

  const [impl, profile, wire, ...rest] = key.split("/");
  const name = rest.join("/");
  byId("cell-title").replaceChildren(name || key, " ", name && element("small", {}, `${impl}, ${profile}, ${wire} wire`));
  byId("cell-parts").replaceChildren();
  byId("cell-body").replaceChildren();
  const pack = await packOf(impl);
  if (key !== drawnCell) return;
  if (!pack?.cells.has(key)) return byId("cell-body").replaceChildren(element("p", {}, "This report has no such cell."));

  const cell = { ...scenarios.get(name), ...pack.cells.get(key) };
  const steps = timeline(cell, pack);
  const parts = Object.entries({
    Verdict: summary(cell, [impl, profile, wire, name]),
    Timeline: steps.length ? [note("Times are from the start of this one run, and are not for comparing impls."), ...steps] : [],
    "The fix": theFix(cell, pack, impl),
    "Reproduce it": reproduction(cell),
  }).filter(([, children]) => children.length).map(([title, children]) => element("section", { "aria-label": title }, element("h3", {}, title), ...children));
  byId("cell-body").replaceChildren(...parts);
  byId("cell-parts").replaceChildren(...parts.map((part) => button(part.ariaLabel, () => reveal(part))));

  const marked = dialog.querySelector(".timeline .wrong") ?? dialog.querySelector(".timeline .repeat");
  const fits = marked?.offsetHeight < byId("cell-body").clientHeight;
  reveal(marked ?? parts[0], fits ? "center" : "start");
}
