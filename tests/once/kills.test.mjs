// Owners, requests, rewordings and kills in a seeded mix, with a clock and a service of our own.
import assert from "node:assert/strict";
import test from "node:test";
import { Declined, NOT_FOUND, Once, found } from "../../shared/once.mjs";

console.warn = () => {};
const [IN_FLIGHT_S, KEY_LIFE_S, KEY_MEMORY_S] = [5, 40, 50];
const SEEDS = Number(process.env.SEEDS ?? 100);

/** The guard's table behind a pool's interface, so that a caller can die between any two statements. */
function query(rows, text, [slot, version, record, expected] = []) {
  if (text.includes("to_regclass")) return { rows: [{ name: "once_js_calls" }] };
  if (text.startsWith("SELECT")) return { rows: slot ? [rows.get(slot)].filter(Boolean) : [...rows.values()] };
  if (rows.get(slot)?.version !== expected) return { rowCount: 0 };
  // Each caller is on a machine of its own, so a dead one is known by its lease.
  rows.set(slot, { version, record: record.replace(/"machine":"\w+"/, '"machine":"elsewhere"') });
  return { rowCount: 1 };
}

class World {
  now = 1e12;
  rows = new Map();
  charges = [];
  keys = new Map();
  late = [];

  constructor(seed, service) {
    Object.assign(this, { seed, service });
  }

  pick(...choices) {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((this.seed / 2 ** 32) * choices.length)];
  }

  pass(seconds) {
    this.now += seconds * 1000;
    for (const request of this.late.splice(0)) request.at <= this.now ? this.commit(request) : this.late.push(request);
  }

  commit({ key, effect, note, at = this.now }) {
    const seen = this.keys.get(key);
    if (this.service === "key" && at - seen?.at < KEY_MEMORY_S * 1000) {
      assert.equal(note, seen.note, "a key came back with other arguments");
      return seen.receipt;
    }
    const receipt = `R-${this.charges.length}`;
    this.charges.push({ receipt, effect, key });
    this.keys.set(key, { at, receipt, note });
    return receipt;
  }

  /** One call by a new process, which stops for good at step `lastStep`. Gives null if it did. */
  call({ owner, id, args, on, lastStep, isCalm }) {
    return new Promise((resolve, reject) => {
      let steps = 0;
      const step = () => steps++ >= lastStep && (resolve(null), new Promise(() => {}));
      const stepping = async (act) => {
        await step();
        const result = act();
        await step();
        return result;
      };
      const once = new Once({ query: (...given) => stepping(() => query(this.rows, ...given)) }, { waitS: 0 });
      const send = async ({ order, note, askedIn }) => {
        const request = { key: once.key(), note, effect: `${owner} ${on ? order.trim().toUpperCase() : askedIn}` };
        const fate = isCalm ? "ok" : this.pick("ok", "ok", "lost", "late", "down", "declined");
        const receipt = await stepping(() => {
          if (fate === "late") this.late.push({ ...request, at: this.now + this.pick(1, 2, IN_FLIGHT_S) * 1000 });
          const isKnown = this.keys.has(request.key) || this.late.some(({ key }) => key === request.key);
          if (fate === "declined" && !isKnown) throw new Declined();
          try {
            return ["ok", "lost"].includes(fate) && this.commit(request);
          } catch (error) {
            reject(error);
          }
        });
        if (fate !== "ok") throw new Error("no answer");
        return receipt;
      };
      const lookup = () =>
        stepping(() => {
          if (!isCalm && this.pick(true, false, false)) return { data: [] };
          const charge = this.charges.find(({ key }) => key === once.key());
          return charge ? found(charge.receipt) : NOT_FOUND;
        });
      const options = { on, inFlightS: IN_FLIGHT_S, keyLifeS: KEY_LIFE_S, keyed: this.service === "key" };
      const pay = once.tool("pay", send, { ...options, lookup: this.service === "lookup" ? lookup : null });
      once.request({ owner, id }, () => pay(args)).then(resolve, reject);
    });
  }
}

for (const service of ["key", "lookup", "blind"]) {
  for (const on of [null, ["order"]]) {
    test(`${service}, once for each ${on ?? "request"}`, async (t) => {
      const [seen, clock] = [new Set(), Date.now];
      t.after(() => (Date.now = clock));
      for (let seed = 1; seed <= SEEDS; seed++) {
        const world = new World(seed * 7919, service);
        Date.now = () => (world.now += 0.01);
        for (let turn = 0; turn < 24; turn++) {
          const [owner, id] = [world.pick("ana", "bo"), world.pick(1, 2, 3)];
          const args = { order: world.pick("K-1", " k-1", "K-2"), note: world.pick("leaks", "it leaks"), askedIn: id };
          const lastStep = world.pick(Infinity, world.pick(...Array(16).keys()));
          const call = { owner, id, args, on, isCalm: turn >= 18 };
          const told = await world.call({ ...call, lastStep: call.isCalm ? Infinity : lastStep });
          seen.add(told === null ? "killed" : (told.code ?? "receipt"));

          const [receipt, of] = told?.code ? [told.result, told.arguments] : [told, args];
          if (receipt || told?.code === "already_done") {
            const effect = `${owner} ${on ? args.order.trim().toUpperCase() : of.askedIn}`;
            assert.equal(world.charges.find((charge) => charge.receipt === receipt)?.effect, effect, `seed ${seed}`);
          }
          world.pass(call.isCalm ? 31 : world.pick(0, 1, 6, 31));
        }
        const effects = world.charges.map(({ effect }) => effect);
        assert.deepEqual(effects, [...new Set(effects)], `seed ${seed}`);
        // Whatever happened is recorded as done, or is listed for a person.
        const records = [...world.rows.values()].map((row) => JSON.parse(row.record));
        const kept = records.filter(({ state }) => ["done", "sent"].includes(state)).map((r) => `${r.id}-${r.attempt}`);
        for (const { key } of world.charges) assert.ok(kept.includes(key), `seed ${seed}`);
      }
      for (const outcome of ["killed", "receipt", "already_done", "not_done", "outcome_unknown"])
        assert.ok(seen.has(outcome), outcome);
    });
  }
}
