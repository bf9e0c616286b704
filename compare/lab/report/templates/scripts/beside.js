let drawnSides;

async function drawSides(choices) {
  if (!impls.length) return;
  const what = oneOf(choices.what, data.views);
  const [first, second = first] = implsOf(choices).length ? implsOf(choices) : impls;
  const names = [oneOf(choices.left, impls, first), oneOf(choices.right, impls, second)];
  [byId("what").value, byId("left").value, byId("right").value] = [what, ...names];
  const key = JSON.stringify([what, names]);
  if (drawnSides === (drawnSides = key)) return;

  const texts = (await Promise.all(names.map(packOf))).map((pack) => pack.views.get(what));
  if (key !== drawnSides) return;
  const [left, right] = texts.map((text) => (text === undefined ? [] : linesOf(indented(text))));
  const runs = compare(left, right);
  const half = (side, tag, lines, numbers) => element("div", { class: `listing ${side}` }, ...numbers.map((i) => numbered(tag, lines[i], i)));
  const title = (side, sign, index) => {
    const own = runs.filter((run) => !run.same).flatMap((run) => run[side]).length;
    const size = names[0] === names[1] ? what : `${counted(own, "line")} of its own`;
    const told = texts[index] === undefined ? "has no such text, or its folder was not given with --impl" : size;
    return element("div", { id: `${side}-name` }, element("b", {}, names[0] === names[1] ? names[0] : `${sign} ${names[index]}`), " ", element("small", {}, told));
  };
  byId("panes").replaceChildren(
    element("div", { class: "run names" }, title("left", "−", 0), title("right", "+", 1)),
    ...runs.map((run) => element(
      "div", { class: run.same ? "run same" : "run" },
      half("left", run.same ? "span" : "del", left, run.left),
      half("right", run.same ? "span" : "ins", right, run.right),
    )),
  );
  byId("panes").classList.toggle("one", names[0] === names[1]);
}
