// The box is emptied here, in the same instant as Enter. A reply from the server comes later, and
// would erase whatever had been typed since.
const outbox = [];
const messageBox = () => document.querySelector("#message textarea");

function setMessage(text) {
  messageBox().value = text;
  messageBox().dispatchEvent(new Event("input", { bubbles: true }));
}

function post(event) {
  if (messageBox().value) {
    outbox.push(messageBox().value);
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
  if (event.target.closest("#message button")) post(event);
}, true);

window.tabName = () => (sessionStorage.tab ??= crypto.randomUUID());
window.takeMessage = (typed) => outbox.shift() ?? typed;
window.returnMessage = (unsent) => {
  setMessage([JSON.parse(unsent).text.trim(), messageBox().value].filter(Boolean).join(" "));
};
