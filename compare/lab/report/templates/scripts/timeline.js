const ACTORS = new Map(Object.entries({
  passenger: "Passenger",
  model: "Model",
  approve: "Approval check",
  tool: "Tool",
  ledger: "Payment ledger",
  agent: "Agent's reply",
  error: "Agent's error",
  offer: "Offer, from the database",
  receipt: "Receipt, from the database",
  fault: "Fault, laid on purpose",
  killed: "Process killed",
  cancelled: "Turn cancelled",
  resent: "Message sent again",
  connection: "Outside connection",
  write: "File written",
  replica: "Replica",
  span: "Trace span",
  "side request": "Side request",
}));
const FOLDED = new Map([["side request", "requests that ask for no reply, such as token counts"], ["span", "for tracing"]]);
const english = new Map(data.messages);

function explain(actor, text) {
  if (actor === "passenger") return english.has(text) && `In English: ${english.get(text)}`;
  if (actor === "offer" || actor === "receipt") return "The airline shows this beside the reply. The agent did not write it.";
  return data.tools.filter(([name]) => text.includes(name)).map(([name, words]) => `${name}: ${words}`).join("; ");
}

// A request is long, so it is drawn when it is opened.
function request(body, earlier) {
  const fold = element("details", {}, element("summary", {}, "Request"));
  const fill = () => fold.append(
    note(`As it was sent, with indentation added. ${earlier ? "A line marked + was not in the request before. " : ""}`, copier("Copy the exact text", body())),
    earlier ? changes(indented(earlier()), indented(body())) : source(indented(body())),
  );
  fold.addEventListener("toggle", fill, { once: true });
  return fold;
}

function stepItem(step, { cell, pack, turn, earlier }) {
  const text = pack.texts[step.text];
  const explanation = explain(step.actor, text);
  const remark = { wrong: ["This is where it went wrong. ", ...coded(cell.reason)], repeat: ["The payment ran again here."] }[step.mark];
  return element(
    "li", { "data-actor": step.actor, class: step.mark },
    element("div", {}, element("b", {}, ACTORS.get(step.actor) ?? step.actor), step.turn !== turn && ` (turn ${step.turn})`, " ", element("small", {}, `${step.ms}\u00a0ms`)),
    element(
      "div", {},
      remark && element("p", { class: "remark" }, ...remark),
      element("span", {}, text),
      explanation && element("small", { class: "explanation" }, explanation),
      step.request && request(() => pack.request(step.request), earlier && (() => pack.request(earlier))),
    ),
  );
}

function timeline(cell, pack) {
  const parts = [];
  const latest = new Map();
  let turn = 0;
  let ms = 0;
  let folds;
  for (const [own, actor, text, request, afterMs, mark] of cell.steps) {
    const step = { turn: own, actor, text, request, ms: (ms += afterMs), mark };
    if (step.turn > turn) {
      [turn, folds] = [step.turn, new Map()];
      parts.push(element("h4", {}, `Turn ${turn}`), element("ol", { class: "timeline" }));
    }
    const item = stepItem(step, { cell, pack, turn, earlier: latest.get(step.actor) });
    latest.set(step.actor, step.request);
    if (!FOLDED.has(step.actor)) {
      parts.at(-1).append(item);
      continue;
    }
    if (!folds.has(step.actor)) {
      folds.set(step.actor, element("details", {}, element("summary", {}), element("ol", { class: "timeline" })));
      parts.at(-1).append(element("li", { class: "fold" }, folds.get(step.actor)));
    }
    const fold = folds.get(step.actor);
    fold.lastChild.append(item);
    fold.firstChild.textContent = `${counted(fold.lastChild.children.length, step.actor)} in this turn (${FOLDED.get(step.actor)})`;
    fold.open ||= Boolean(step.mark);
  }
  return parts;
}
