// The address, such as #behaviour?wire=openai&show=differ, holds every choice on the page.
// Controls only change it, and everything is drawn from it, so Back and reload need no more.
const FILTERS = ["wire", "profile", "show", "only"];
const drawers = [];

function parse(hash) {
  const [, at, query] = hash.match(/^#?([^?]*)\??(.*)$/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), at };
}

function addressOf({ at, ...choices }) {
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => value));
  return `#${at}?${query}`.replace(/\?$/, "").replaceAll("%2F", "/").replaceAll("%2C", ",");
}

const chosen = () => parse(location.hash);
const oneOf = (value, known, usual = known[0]) => (known.includes(value) ? value : usual);
const draw = () => drawers.forEach((drawer) => drawer(chosen()));

// `depth` counts the cells opened in a row, so that closing the last goes back past them all.
function go(changes, from = document.activeElement) {
  const next = { ...chosen(), ...changes };
  const isInCells = !chosen().cell || history.state?.depth;
  const depth = next.cell && isInCells ? (history.state?.depth ?? 0) + 1 : 0;
  if (addressOf(next) !== location.hash) {
    history.replaceState({ ...history.state, focus: nameOf(from), scroll: scrollY }, "");
    history.pushState({ depth, scroll: scrollY }, "", addressOf(next));
  }
  draw();
}

function leaveCell() {
  if (history.state?.depth) return history.go(-history.state.depth);
  const left = chosen();
  go({ cell: "" });
  focusNear(left);
}

const placeOf = ({ at, only }) => byId(at === "behaviour" && only ? "filters" : at);

// On Back a browser goes to the section that the address names, however far the reader had moved
// on from it. So each entry of the history keeps the reader's place itself.
let keeping;
function keepPlace() {
  clearTimeout(keeping);
  keeping = setTimeout(() => history.replaceState({ ...history.state, scroll: scrollY }, ""), 100);
}

function resume() {
  draw();
  if (history.state?.scroll !== undefined) scrollTo(0, history.state.scroll);
}

function arrive() {
  resume();
  if (history.state) return;
  history.replaceState({ depth: 0 }, "");
  placeOf(chosen())?.scrollIntoView();
}

function follow(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const to = parse(link.getAttribute("href"));
  if (to.cell && link.closest("dialog")) return go({ cell: to.cell });
  if (to.cell) return go({ cell: to.cell, at: link.closest("section").id }, link);
  const replaced = FILTERS.some((name) => name in to) ? FILTERS : ["only"];
  go({ ...Object.fromEntries(replaced.map((name) => [name, ""])), ...to, cell: "" }, link);
  reveal(link.id === "everything" ? byId("filters") : placeOf(to));
}
