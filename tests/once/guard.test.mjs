// The JavaScript guard's hard cases. test_javascript.py runs this, with ONCE_STORE set.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { Declined, NOT_FOUND, NotDone, Once, found } from "../../shared/once.mjs";

console.warn = () => {};
const A = { order: "K-207", euros: 64 };
const on = ["order"];
const newFolder = () => fs.mkdtempSync(path.join(process.env.ONCE_STORE, "store"));
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));

function shop(options, ...troubles) {
  const [paid, keys, folder] = [[], [], options.folder ?? newFolder()];
  const once = new Once(folder, { waitS: options.waitS ?? 0 });
  async function refund(args) {
    keys.push(once.key());
    const trouble = troubles.shift();
    if (trouble instanceof Error) throw trouble;
    paid.push(args);
    if (trouble) throw new Error("no answer");
    return `R-${paid.length}`;
  }
  const { folder: _, waitS, send = refund, ...chosen } = options;
  const tool = once.tool("refund", send, chosen);
  const as = (owner, id, ...given) => once.request({ owner, id }, () => tool(...given));
  return { once, folder, paid, keys, tool, as, call: (...given) => as("ana", 1, ...given) };
}

test("by default a tool acts once for each request of each owner", async () => {
  const { as, call, paid } = shop({ waitS: 600 });
  assert.deepEqual(await Promise.all([call(A), call({ euros: 64, order: "K-207" })]), ["R-1", "R-1"]);
  const reworded = await call({ ...A, reason: "it leaks" });
  assert.deepEqual(
    [reworded.code, reworded.arguments, reworded.result, reworded.error],
    ["already_done", A, "R-1", undefined],
  );
  assert.deepEqual([await as("bo", 1, A), await as("ana", 2, A), await call(A), paid.length], ["R-2", "R-3", "R-1", 3]);
});

test("`on` holds across requests and spellings, and not across owners", async () => {
  const { as, call } = shop({ on });
  (await call(A), await call({ order: 207 }));
  for (const order of ["K-207", " k-207", "207"])
    assert.equal((await as("ana", 2, { ...A, order })).code, "already_done");
  assert.equal(await as("bo", 1, A), "R-3");
  assert.equal((await shop({ on: ["order", "lineId"] }).call({ ...A, line_id: 1 })).code, "not_done");
});

test("outside a request only a tool for everyone runs, and it tells nobody of another's call", async () => {
  await assert.rejects(shop({ on }).tool(A), /outside a request/);
  const { tool, as } = shop({ on, everyone: true });
  assert.deepEqual([await tool(A), await tool(A)], ["R-1", "R-1"]);
  for (const told of [await as("bo", 1, A), await tool({ ...A, euros: 1 })]) {
    assert.deepEqual(Object.keys(told), ["code", "message", "at"]);
  }
  for (const owner of [undefined, "", {}, NaN]) assert.throws(() => as(owner, 1, A), /owner/);
});

test("positional arguments count, and an async `on` is awaited", async () => {
  const { call } = shop({ on: async (order) => order });
  assert.deepEqual([await call("A", 5), await call("B", 5), await call("A", 5)], ["R-1", "R-2", "R-1"]);
  assert.equal((await call("A", 500)).code, "already_done");
  await assert.rejects(shop({ on }).call("A"), /function/);
  await assert.rejects(shop({ on: () => new (class Cart {})() }).call(A), /must give/);
});

test("a resend never mixes in another call's positional arguments", async () => {
  const { call, keys } = shop({ keyed: true }, "lost");
  await call(A, 5);
  assert.deepEqual([(await call(A, 500)).code, await call(A, 5), keys.length], ["outcome_unknown", "R-2", 2]);
});

test("context is neither stored nor shown, and the store is private", async () => {
  const { call, folder } = shop({});
  await call(A, { toolCallId: "1", token: "s3cret" }, "s3cret");
  assert.equal(await call(A, { toolCallId: "2" }, "s3cret"), "R-1");
  assert.doesNotMatch(JSON.stringify(await call({ order: "B" })), /s3cret/);
  for (const file of filesIn(folder)) {
    assert.equal(fs.statSync(file).mode & 0o077, 0);
    if (fs.statSync(file).isFile()) assert.doesNotMatch(fs.readFileSync(file, "utf8"), /s3cret/);
  }
});

test("a generator is run to its end", async () => {
  let runs = 0;
  const { call } = shop({
    send: async function* () {
      yield "working";
      yield `R-${++runs}`;
    },
  });
  assert.deepEqual([await call(A), await call(A)], ["R-1", "R-1"]);
});

test("any result is recorded, and a returned failure is not", async () => {
  const circular = {};
  circular.self = circular;
  for (const [result, repeat] of [
    [0, 0],
    [null, null],
    [{ id: 1n }, { id: "1" }],
    [circular, "Done."],
  ]) {
    const { call } = shop({ send: () => result });
    assert.deepEqual([await call(A), await call(A)], [result, repeat]);
  }
  for (const result of [{ error: "timeout" }, { isError: true }, new Response("", { status: 502 })]) {
    assert.equal((await shop({ send: () => result }).call(A)).code, "outcome_unknown");
  }
});

test("an unknown outcome holds back that owner's later requests, until it is settled", async () => {
  const { once, as, call, paid } = shop({}, "lost");
  await call(A);
  assert.deepEqual([(await as("ana", 2, A)).code, await as("bo", 2, A)], ["outcome_unknown", "R-2"]);
  await once.settle((await once.unknown())[0].id, { happened: true, result: "checked" });
  assert.deepEqual(
    [await as("ana", 3, A), (await as("ana", 2, A)).result, await call(A)],
    ["R-3", "checked", "checked"],
  );
  assert.equal(paid.length, 3);
});

test("a reworded retry resends the first arguments under their key, while the key lives", async () => {
  const { call, paid, keys } = shop({ keyed: true }, "lost");
  assert.equal((await call(A)).code, "try_again");
  assert.equal((await call({ ...A, reason: "it leaks" })).code, "already_done");
  assert.deepEqual([paid, keys[1]], [[A, A], keys[0]]);
  assert.equal((await shop({ keyed: true, keyLifeS: 0 }, "lost").call(A)).code, "outcome_unknown");
  assert.equal((await shop({ keyed: true, send: () => null.neverAsksForItsKey }).call(A)).code, "outcome_unknown");
});

test("a keyed tool gets past a replayed decline and a replayed error", async () => {
  const declined = shop({ keyed: true }, new Error("503"), new Declined("No."));
  await declined.call(A);
  assert.equal(await declined.call({ ...A, euros: 10 }), "R-1");
  assert.deepEqual([declined.paid[0].euros, declined.keys.map((key) => key.at(-1))], [10, ["1", "1", "2"]]);

  const broken = shop({ keyed: true, lookup: () => NOT_FOUND, inFlightS: 0 }, new Error("500"), new Error("500"));
  (await broken.call(A), await broken.call(A));
  assert.deepEqual([await broken.call(A), broken.keys.at(-1).at(-1)], ["R-1", "2"]);

  const refused = shop({ keyed: true }, "lost", new NotDone("No connection."));
  await refused.call(A);
  assert.equal((await refused.call(A)).code, "outcome_unknown");
});

test("a lookup must say found or not found, and not found counts once the request cannot land", async () => {
  const after = async (answer, inFlightS) => {
    const told = await shop({ lookup: () => answer, inFlightS }, "lost").call(A);
    return told.code ?? told;
  };
  for (const vague of [{ data: [] }, [], null, "R-1"]) assert.equal(await after(vague, 0), "outcome_unknown");
  assert.deepEqual([await after(NOT_FOUND, 600), await after(NOT_FOUND, 0)], ["outcome_unknown", "try_again"]);
  assert.equal(await after(found("R-9"), 600), "R-9");
});

test("a pause passes through, and the resumed call has the same key", async () => {
  const pause = Object.assign(new Error(), { name: "GraphInterrupt" });
  const { call, keys } = shop({}, pause);
  await assert.rejects(call(A), pause);
  assert.deepEqual([await call(A), keys[1]], ["R-1", keys[0]]);
});

test("a hook gets the guard's answers in its own form", async () => {
  const { call } = shop({ reply: (text, { id }) => ({ id, text }) });
  assert.deepEqual([await call(A, { id: 1 }), await call(A, { id: 1 })], ["R-1", { id: 1, text: "R-1" }]);
  await assert.rejects(shop({ raises: true }, new NotDone("No.")).call(A), NotDone);
});

test("a record can be reopened, and old ones pruned", async () => {
  const { once, as, call, keys, folder } = shop({}, null, null, null, "lost");
  (await call(A), await as("ana", 2, A));
  await once.reopen(keys[0].split("-")[0]);
  assert.deepEqual([await call(A), keys[2].at(-1), await as("ana", 2, A), await call(A)], ["R-3", "2", "R-2", "R-3"]);
  await as("bo", 1, A);
  assert.deepEqual([await once.prune(1), await once.prune(0), (await once.unknown()).length], [0, 2, 1]);
  assert.equal(filesIn(folder).filter((file) => file.endsWith(".json")).length, 1);
});

test("a store must be named, and an address never becomes a folder", () => {
  assert.throws(() => new Once(""), /needs a store/);
  for (const store of ["mysql://app:s3cret@127.0.0.1/shop", "host=127.0.0.1 password=s3cret"]) {
    assert.throws(
      () => new Once(store),
      ({ message }) => /unknown kind/.test(message) && !/s3cret/.test(message),
    );
  }
});

test("the records of a store of format 1 still stop a repeat", async () => {
  const folder = newFolder();
  for (const [name, record] of Object.entries(
    JSON.parse(fs.readFileSync(new URL("format-1-folder.json", import.meta.url))),
  )) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), JSON.stringify(record));
  }
  const { once, call, paid, keys } = shop({ folder, on });
  assert.deepEqual(Object.keys(await call({ order: "done-1", euros: 1 })), ["code", "message", "at"]);
  assert.equal((await shop({ folder }).call({ order: "DONE-1", euros: 64 })).code, "already_done");
  assert.equal((await call({ order: "LOST-1", euros: 64 })).code, "outcome_unknown");
  assert.deepEqual([paid.length, await call({ order: "DECLINED-1", euros: 64 })], [0, "R-1"]);

  const [lost] = await once.unknown();
  const keyed = shop({ folder, on, keyed: true, keyLifeS: Infinity });
  await keyed.call({ order: "LOST-1", euros: 64 });
  assert.deepEqual([keyed.keys, await once.unknown()], [[`${lost.id}-1`], []]);
  await once.prune(0);
  assert.deepEqual([await once.all(), await call({ order: "DONE-1" }), keys.length], [[], "R-2", 2]);
});

test("a key with no value sends nothing", async () => {
  for (const key of [[undefined], { id: undefined }, NaN]) {
    const { call, paid } = shop({ on: () => key });
    await assert.rejects(call(A), TypeError);
    assert.deepEqual(paid, []);
  }
});

test("a failure that is returned is not kept as done", async () => {
  for (const failure of [{ ok: false }, { success: false }]) {
    const answers = [failure, "R-1"];
    const { call } = shop({ idempotent: true, send: () => answers.shift() });
    assert.deepEqual([(await call(A)).code, await call(A)], ["try_again", "R-1"]);
  }
});
