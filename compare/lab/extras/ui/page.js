// The box is emptied here, in the same instant as Enter. A reply from the server comes later, and
// would erase whatever had been typed since.
const outbox = [];
const messageBox = () => document.querySelector("#message textarea");

function setMessage(text) {
  messageBox().value = text;
  messageBox().dispatchEvent(new Event("input", { bubbles: true }));
}

// A message is kept, by its id, until the server says whether it arrived. Gradio reloads the page
// after a network cut, and what did not arrive then goes back into the box. It is never sent again
// unasked: a "yes" might meet an offer that the visitor has not seen.
const unsettled = () => JSON.parse(sessionStorage.unsettled ?? "{}");

function keep(text) {
  const id = crypto.randomUUID();
  outbox.push([text, id]);
  // The server refuses a message that is too long to be stored, so a part of it will do.
  sessionStorage.unsettled = JSON.stringify({ ...unsettled(), [id]: text.slice(0, 250_000) });
}

function giveBack(...texts) {
  setMessage([...texts.map((text) => text.trim()), messageBox().value].filter(Boolean).join(" "));
}

function post(event) {
  if (messageBox().value) {
    keep(messageBox().value);
    setMessage("");
  } else {
    // The second half of a double Enter or a double click.
    event.preventDefault();
    event.stopPropagation();
  }
}

// The page changes under the second half of a double tap, which must not press what it finds there.
const DOUBLE_TAP_MS = 500;
const FINGER_PX = 24;
let pressed = null;

document.addEventListener("click", (event) => {
  const again = pressed && event.detail > 0
    && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < FINGER_PX
    && (event.detail > 1 || event.timeStamp - pressed.timeStamp < DOUBLE_TAP_MS);
  if (again) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    pressed = event.target.closest("button") && !event.target.closest("#message") ? event : null;
  }
}, true);

document.addEventListener("keypress", (event) => {
  if (event.key === "Enter" && !event.shiftKey && event.target === messageBox()) post(event);
}, true);
document.addEventListener("click", (event) => {
  if (event.isTrusted && event.target.closest("#message button")) post(event);
  const choice = event.target.closest("[data-say]");
  if (choice) {
    keep(choice.dataset.say);
    document.querySelector("#message button").click();
  }
  // These buttons are disabled or replaced once pressed, which would drop the keyboard's focus.
  if (event.detail === 0 && (choice || event.target.closest(".answer"))) messageBox().focus();
}, true);

// A duplicated tab inherits the storage, name and all. The lock tells it that the name is in use.
const RELOAD_MS = 1000;
const hold = (name, options) => new Promise((resolve, reject) => {
  const forever = () => new Promise(() => resolve(name));
  navigator.locks.request(name, options, forever).catch(reject);
});
const named = hold(sessionStorage.tab ??= crypto.randomUUID(), { signal: AbortSignal.timeout(RELOAD_MS) })
  .catch(() => {
    sessionStorage.clear();
    return hold(sessionStorage.tab = crypto.randomUUID(), {});
  });
const keptBeforeLoad = Object.keys(unsettled());
addEventListener("pagehide", () => { sessionStorage.draft = messageBox()?.value ?? ""; });

window.tabName = () => named;
window.takeMessage = (typed) => outbox.shift() ?? [typed, ""];
window.leftOver = () => keptBeforeLoad.filter((id) => id in unsettled()).join(" ");
window.settle = (news) => {
  const { delivered, returned } = JSON.parse(news);
  const kept = unsettled();
  const texts = [...returned.map((id) => kept[id]), sessionStorage.draft].filter(Boolean);
  if (texts.length) giveBack(...texts);
  for (const id of [...delivered, ...returned]) delete kept[id];
  sessionStorage.unsettled = JSON.stringify(kept);
  delete sessionStorage.draft;
};
