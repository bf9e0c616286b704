// Pays order A once, as a process that may be killed: `node payer.mjs STORE LEDGER SERVICE FATE`.
// It runs beside a copy of the guard.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { NOT_FOUND, Once, found } from "./once.mjs";

const [store, ledger, service, fate] = process.argv.slice(2);
const pool = store.includes("://") && new pg.Pool({ connectionString: store, allowExitOnIdle: true });
const once = new Once(pool || store, { waitS: fate === "hurries" ? 0 : 600 });

async function send() {
  if (fate === "dies-before") process.kill(process.pid, "SIGKILL");
  if (fate === "freezes") process.kill(process.pid, "SIGSTOP");
  fs.appendFileSync(ledger, `${once.key()}\n`);
  if (pool) await pool.query("SELECT pg_sleep(0.2)");
  if (fate === "dies-after") process.kill(process.pid, "SIGKILL");
  await sleep(50);
  return "receipt";
}

if (fate === "hurries") {
  const now = Date.now;
  Date.now = () => now() + 3_600_000; // Any lease has run out.
}
const lookup = service === "lookup" ? () => (fs.readFileSync(ledger, "utf8") ? found("receipt") : NOT_FOUND) : null;
const pay = once.tool("pay", send, { on: ["order"], keyed: service === "key", lookup, inFlightS: 0 });
const result = await once.request({ owner: "ana", id: 1 }, () => pay({ order: "A" }));
console.log(result.code ?? result);
