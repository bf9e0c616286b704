// Only white space is added. Parsing and printing would turn 1.0 into 1, and reorder or drop keys.
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(depth)}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth += 1;
      return token + line();
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return line() + token;
    }
    if (token === ",") return token + line();
    return token === ":" ? ": " : token.trim();
  });
}

const linesOf = (text) => text.replace(/\r?\n$/, "").split(/\r?\n/);
const MOST_COMPARED = 16e6;

// The two texts as runs of line numbers, { same, left, right }, by their longest common subsequence.
function compare(leftLines, rightLines) {
  // A line that only gained a comma, because another follows it now, has not changed.
  const [a, b] = [leftLines, rightLines].map((lines) => lines.map((line) => line.replace(/,$/, "")));
  const runs = [];
  function add(same, left, right) {
    if (runs.at(-1)?.same !== same) runs.push({ same, left: [], right: [] });
    if (left !== null) runs.at(-1).left.push(left);
    if (right !== null) runs.at(-1).right.push(right);
  }
  const rows = a.length * b.length > MOST_COMPARED ? 0 : a.length;
  const longest = Array.from({ length: rows + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (i < a.length && a[i] === b[j]) add(true, i++, j++);
    else if (j === b.length || (i < a.length && (!rows || longest[i + 1][j] >= longest[i][j + 1]))) add(false, i++, null);
    else add(false, null, j++);
  }
  return runs;
}

// The style sheet draws the numbers and the signs, so that they are not copied with the text.
const numbered = (tag, text, index) => element(tag, { class: "line", "data-number": index + 1 }, `${text}\n`);
const listing = (lines) => element("div", { class: "listing" }, ...lines);
const source = (text) => listing(linesOf(text).map((line, index) => numbered("span", line, index)));

// One text, with the lines marked that the earlier one lacks.
function changes(earlier, text) {
  const lines = linesOf(text);
  const runs = compare(linesOf(earlier), lines);
  return listing(runs.flatMap(({ same, right }) => right.map((i) => numbered(same ? "span" : "ins", lines[i], i))));
}

function edits(text) {
  const tag = (line) => ({ "+": "ins", "-": "del" })[line[0]] ?? "span";
  return listing(linesOf(text).map((line) => element(tag(line), { class: "edit" }, `${line}\n`)));
}
