// Each entry of the history keeps the keyboard's place, by a name that outlives a reload: a
// control's number or, in the matrix, which is drawn again, a cell's key.
const controls = [...document.querySelectorAll("body > :not(dialog) :is(a, select, input, summary)")];
const cellOf = (link) => parse(link.getAttribute("href") ?? "").cell;
const linkTo = (cell, within) => [...(within?.querySelectorAll("a") ?? [])].find((link) => cellOf(link) === cell);

function nameOf(control) {
  if (control?.closest("#matrix")) return cellOf(control);
  return controls.includes(control) ? controls.indexOf(control) : undefined;
}

// For a cell that no link on this page opened, as when its address was shared.
function focusNear({ cell, at }) {
  const link = linkTo(cell, byId(at));
  link?.focus({ preventScroll: true });
  if (link && link === document.activeElement) link.scrollIntoView({ block: "center" });
  else reveal(byId(at) ?? byId("behaviour"));
}

// The browser takes the focus away when it goes back, so this runs after it has.
function refocus({ oldURL }) {
  if (chosen().cell) return;
  const name = history.state?.focus;
  const control = typeof name === "string" ? linkTo(name, byId("matrix")) : controls[name];
  const { cell } = parse(new URL(oldURL).hash);
  if (control) control.focus({ preventScroll: true });
  else if (cell) focusNear({ ...chosen(), cell });
}
