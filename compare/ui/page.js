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

document.addEventListener("keypress", (event) => {
  if (event.key === "Enter" && !event.shiftKey && event.target === messageBox()) post(event);
}, true);
document.addEventListener("click", (event) => {
  if (event.target.closest("#message button")) post(event);
}, true);

window.takeMessage = (typed) => outbox.shift() ?? typed;
window.returnMessage = (unsent) => {
  setMessage([JSON.parse(unsent).text.trim(), messageBox().value].filter(Boolean).join(" "));
};
