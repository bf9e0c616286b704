// "Choose impls" leaves in every table and list only what is about the chosen ones.
const FLOOR = "floor";
const implsOf = (choices) => impls.filter((impl) => choices.impls?.split(",").includes(impl));
const holdsName = (text, name) => ` ${text} `.replace(/[,:()]/g, " ").includes(` ${name} `);

function narrowTable(figure, named) {
  const rows = [...figure.querySelectorAll("tbody tr")];
  const label = (row) => row.cells[0].textContent;
  // Where rows are named after frameworks, one that is no impl is not among the chosen either.
  const isOfFrameworks = rows.some((row) => impls.includes(label(row).split(/,| \(/)[0]));
  for (const row of rows) {
    const isNamed = (name) => holdsName(label(row), name);
    const isOwned = isOfFrameworks ? label(row) !== FLOOR : impls.some(isNamed);
    row.hidden = named.length > 0 && isOwned && !named.some(isNamed);
  }
  const headers = [...figure.querySelectorAll("thead th")].map((header) => header.textContent);
  for (const row of figure.querySelectorAll("tr")) {
    headers.forEach((header, at) => (row.cells[at].hidden = named.length > 0 && impls.includes(header) && !named.includes(header)));
  }
  const left = rows.filter((row) => row.hidden).length;
  figure.querySelector(".narrowed").hidden = !left;
  figure.querySelector(".narrowed span").textContent = `Showing ${rows.length - left} of ${counted(rows.length, "row")}, for ${named.join(", ")}.`;
}

function drawNarrowing(choices) {
  const named = implsOf(choices);
  for (const box of byId("impls").querySelectorAll("input")) box.checked = named.includes(box.value);
  byId("impls").open ||= choices.at === "impls";
  byId("named").textContent = named.length ? `: ${named.join(", ")}` : "";
  for (const figure of document.querySelectorAll(".figures")) narrowTable(figure, named);
  for (const part of document.querySelectorAll("[data-impls]")) {
    const isOwn = (name) => holdsName(part.dataset.impls, name);
    part.classList.toggle("unchosen", named.length > 0 && ![FLOOR, ...named].some(isOwn));
  }
}

function narrow() {
  go({ at: "impls", impls: [...byId("impls").querySelectorAll(":checked")].map((box) => box.value).join(",") });
}
