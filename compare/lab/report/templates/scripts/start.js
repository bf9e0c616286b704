history.scrollRestoration = "manual";
drawers.push(drawNarrowing, drawMatrix, drawSides, drawCell);
addEventListener("popstate", arrive);
addEventListener("hashchange", refocus);
// A browser may put a form's old values back after the scripts have run.
addEventListener("pageshow", resume);
addEventListener("scroll", keepPlace);
document.addEventListener("click", follow);
document.addEventListener("focusin", uncover);
byId("filters").addEventListener("change", filter);
byId("impls").addEventListener("change", narrow);
byId("sides").addEventListener("change", ({ target }) => go({ at: "beside", [target.id]: target.value }));
byId("matrix").addEventListener("keydown", move);
byId("matrix").addEventListener("focusin", ({ target }) => makeTabStop(target));
byId("cell").addEventListener("close", () => chosen().cell && !byId("cell").open && leaveCell());
for (const lines of document.querySelectorAll("#recipes .recipe")) lines.before(copier("Copy the code", `${lines.textContent}\n`));
byId("guard").before(guardFile());
arrive();
