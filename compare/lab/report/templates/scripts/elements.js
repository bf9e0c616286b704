const byId = (id) => document.getElementById(id);

// Strings are only ever appended as text nodes, so no markup in them is parsed.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

const coded = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", {}, part) : part));
const note = (...children) => element("p", { class: "note" }, ...children);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function button(words, act) {
  const made = element("button", { type: "button" }, words);
  made.addEventListener("click", () => act(made));
  return made;
}

function copier(words, text) {
  return button(words, async (pressed) => {
    try {
      await navigator.clipboard.writeText(text);
      pressed.textContent = "Copied";
    } catch {
      pressed.textContent = "The browser refused; select the text";
    }
  });
}

// Focus follows the eye, so that the Tab key goes on from what was shown.
function reveal(target, block = "start") {
  if (!target) return;
  if (!target.hasAttribute("tabindex")) target.setAttribute("tabindex", "-1");
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block });
}

// A browser takes a link under a table's sticky names to be in view, so it is moved out here.
function uncover({ target }) {
  const table = target.closest("table");
  if (!table || !target.matches(":focus-visible")) return;
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
  const box = table.closest(".scroll");
  const own = target.getBoundingClientRect();
  if (box) box.scrollBy(Math.min(own.left - target.closest("tr").cells[0].getBoundingClientRect().right - 6, 0), 0);
  else scrollBy(0, Math.min(own.top - table.tHead.getBoundingClientRect().bottom - 6, 0));
}
