// Does for a JavaScript lesson what player.py does.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

const outcomes = [];
for (const [name, messages] of JSON.parse(readFileSync(0))) {
  process.env.ONCE_STORE = `${name}.store`;
  const { answer, inRequest } = await import(`./${name}.mjs`);
  for (const [owner, id, text, typed] of messages) {
    const printed = [];
    console.log = (...words) => printed.push(words.join(" "));
    globalThis.typed = { value: typed };
    const run = () => answer(`injected-secret-${randomUUID()}`, text);
    const error = await (owner ? inRequest(owner, id, run) : run()).then(() => null, String);
    const starting = (word) => printed.filter((line) => line.startsWith(word));
    const [charged, asked] = [starting("Charged").length, starting("Allow").length];
    outcomes.push({ charged, asked, keys: starting("Key "), error });
  }
}
writeFileSync("outcomes.json", JSON.stringify(outcomes));
process.exit(0);
