// Makes a tool's effect happen once, through repeated calls, lost replies, kills and twins.
//
// Copy this file whole. It needs Node 20 and no package, except `pg` for a Postgres store.
//
//     const once = new Once("/var/lib/shop/effects");
//     tools.send_money = once.tool("send_money", sendMoney);                 // Once for each request.
//     tools.refund = once.tool("refund", refund, { on: ["order"] });         // Once for each order.
//     await once.request({ owner: customerId, id: messageId }, () => answer(message));
//
// An effect is its owner, its tool, and either the request or `on`. The intent is recorded before
// the call and the result after it. If the tool throws or its process dies, the outcome is unknown,
// and the next step depends on the service:
//
//     It takes an idempotency key     keyed: true    Send the first arguments again, under that key.
//     It can be asked what happened   lookup: ...    Ask, and send again only if nothing happened.
//     Neither                                        Stop, until a person settles it.
//
// `node once.mjs STORE` lists the unknown outcomes, and `--help` says how to settle one.
import { AsyncLocalStorage } from "node:async_hooks";
import { createHash, randomUUID } from "node:crypto";
import { realpathSync, writeFileSync } from "node:fs";
import fs from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const FORMAT = 2;
const OWNERLESS = "format-1"; // The request of a record from before there were owners.
const LEASE_MS = 30_000;
const RENEWAL_MS = 5_000;
const DAY_MS = 86_400_000;
const OPTIONS = {
  on: null, // Names of the arguments that say what is acted on, or a function that computes it.
  everyone: false, // `on` is unique across all owners, so no request is needed.
  keyed: false, // The tool sends `once.key()`, and the service acts once for each key.
  idempotent: false, // The arguments are the key, as with a PUT.
  lookup: null, // Takes the tool's arguments. Gives `found(result)` or `NOT_FOUND`.
  notDone: (error) => false, // Whether an error means what `NotDone` means.
  inFlightS: 120, // Until a request is this old, a lookup that finds nothing proves nothing.
  keyLifeS: 3600, // How long the service is sure to remember a key.
  raises: false, // Throw a `Stopped`, where the model would be told of it.
  reply: null, // Takes the guard's own answer as text, and the context. Gives what a hook must return.
};
const currentRequest = new AsyncLocalStorage();
const currentKey = new AsyncLocalStorage();

/** The call has no result of its own. The message is written for the model. */
export class Stopped extends Error {
  constructor(message, code, facts = {}) {
    super(message);
    this.code = code;
    this.facts = facts;
  }

  /** What the model is told. An effect that was done before is no error, or it would try again. */
  toJSON() {
    const { code, message, facts } = this;
    return code === "already_done" ? { code, message, ...facts } : { error: message, code };
  }
}

/** Throw this in a tool when this try did nothing for certain. */
export class NotDone extends Stopped {
  constructor(message = "It was not done.") {
    super(message, "not_done");
  }
}

/** The service's own refusal of this key, such as a 400 or a 402. It speaks for earlier tries too. */
export class Declined extends NotDone {}

/** The tool returned a failure in place of throwing one. Its text was meant for the model. */
class Failed extends Error {}

const FOUND = Symbol("found");
/** A lookup's answer that the effect happened. A repeat gets `result`. */
export const found = (result = "Done.") => ({ [FOUND]: result });
/** A lookup's answer that the service has no such effect. */
export const NOT_FOUND = Symbol("not found");

export class Once {
  #store;
  #waitMs;

  /** `store` is a folder, a postgresql:// URL or a `pg` pool. `waitS` is how long a call may wait. */
  constructor(store = process.env.ONCE_STORE, { waitS = 10 } = {}) {
    this.#store = storeFor(store);
    this.#waitMs = amount("waitS", waitS) * 1000;
  }

  /** Run `answer` for one message. `id` must be the same when that message is delivered again. */
  request({ owner, id }, answer) {
    return currentRequest.run({ owner: identity("owner", owner), request: identity("id", id) }, answer);
  }

  /** The idempotency key of the effect in progress, for use in its tool and its lookup. */
  key() {
    const key = currentKey.getStore();
    if (!key) throw new Error("once.key() was called outside a guarded tool; call it inside one");
    return key();
  }

  /**
   * Guard a function. Its first argument is the object that the model supplied. The others are
   * passed on, and never stored or shown. The options are those of OPTIONS.
   */
  tool(name, send, options = {}) {
    const tool = toolOf(name, send, options);
    return async (...given) => {
      const answer = (value) =>
        tool.reply
          ? tool.reply(typeof value === "string" ? value : JSON.stringify(value ?? null), ...given.slice(1))
          : value;
      try {
        const wanted = await describe(tool, given);
        const { isFresh, result } = await new Call(this.#store, tool, given, wanted).run(this.#waitMs);
        return isFresh ? result : answer(result);
      } catch (error) {
        if (error instanceof Stopped && !tool.raises) return answer(error.toJSON());
        throw error;
      }
    };
  }

  /** Every effect in the store, oldest first. */
  async all() {
    const byId = new Map((await this.#store.all()).map((record) => [record.id, record]));
    return [...byId.values()].sort((a, b) => a.sentAt - b.sentAt);
  }

  /** The effects that may or may not have happened, and on which nobody is heard to work. */
  async unknown() {
    const unknown = [];
    for (const record of await this.all()) {
      if (record.state === "sent" && (record.leaseUntil < Date.now() || !(await isHeld(record)))) unknown.push(record);
    }
    return unknown;
  }

  /** Record what a person found. A repeat then gets `result`, or may send again. */
  async settle(id, { happened, result = "A person has checked that this was done." }) {
    if (typeof happened !== "boolean") throw new TypeError("settle needs `happened`, true or false");
    const record = (await this.unknown()).find((unknown) => unknown.id === id);
    const outcome = happened ? { state: "done", result: storable(result) } : { state: "not_done" };
    if (!record || !(await this.#store.put({ ...record, ...outcome, holder: null }))) {
      throw new Error(`no unknown outcome has the id ${id}; list them again`);
    }
  }

  /** Let an effect that was wrongly recorded as done be sent again, under a new key. */
  async reopen(id) {
    const copies = (await this.#store.all()).filter((record) => record.id === id && record.state === "done");
    const reopened = await Promise.all(copies.map((record) => this.#store.put({ ...record, state: "not_done" })));
    if (!copies.length || reopened.includes(null))
      throw new Error(`no finished effect has the id ${id}; list them again`);
  }

  /** Delete the records older than `days`, except unknown outcomes. Gives how many effects went. */
  async prune(days) {
    const before = Date.now() - amount("days", days) * DAY_MS;
    await this.#store.sweep?.(Math.min(before, Date.now() - DAY_MS));
    const deleted = new Set();
    for (const record of await this.#store.all()) {
      const isOld = record.state !== "sent" && record.writtenAt <= before;
      if (isOld && (await this.#store.delete(record))) deleted.add(record.id);
    }
    return deleted.size;
  }
}

// Which calls are the same

function toolOf(name, send, options) {
  if (!name || typeof name !== "string" || typeof send !== "function") {
    throw new TypeError("once.tool takes a name and a function; of a tool object, give its `execute`");
  }
  const stray = Object.keys(options).find((option) => !(option in OPTIONS));
  if (stray) throw new TypeError(`${name} has no option ${stray}; there are ${Object.keys(OPTIONS).join(", ")}`);
  const chosen = Object.entries(options).filter(([, value]) => value != null);
  const tool = { ...OPTIONS, ...Object.fromEntries(chosen), name, send };
  if (typeof tool.on === "string") tool.on = [tool.on];
  if (Array.isArray(tool.on) && !tool.on.length) tool.on = null;
  if (tool.everyone && !tool.on) throw new TypeError(`${name} is for everyone, so it needs \`on\``);
  for (const option of ["inFlightS", "keyLifeS"]) amount(option, tool[option]);
  return tool;
}

/** A call as it is recorded. A `thing` has one call under way at a time, and an `id` acts once. */
async function describe(tool, given) {
  const { owner = "", request = "" } = currentRequest.getStore() ?? {};
  if (!request && !tool.everyone) {
    throw new Error(
      `${tool.name} was called outside a request; put once.request({ owner, id }, ...) round each message`,
    );
  }
  const [first, ...context] = given;
  const supplied = isPlain(first) && isData(first) ? canonical(first) : null;
  const unkept = supplied ? context : given;
  const subject = tool.on ? await subjectOf(tool, given) : null;
  const thing = digest([tool.everyone ? null : owner, tool.name, subject]);
  const record = {
    id: tool.on ? thing : digest([thing, request]),
    thing,
    tool: tool.name,
    owner,
    request,
    arguments: supplied,
    digest: digest([supplied, unkept.filter((value) => !isFrameworkContext(value)).map(fingerprint)]),
    // What a later call must bring along to stand in for this one, since the store does not hold it.
    positional: digest(unkept.filter((value) => !supplied || Object(value) !== value).map(fingerprint)),
  };
  return { record, subject };
}

async function subjectOf({ name, on }, given) {
  if (typeof on === "function") {
    const subject = await on(...given);
    if (isData(subject) && !isBlank(subject)) return subject;
    throw new TypeError(`\`on\` of ${name} must give text, numbers, or arrays or plain objects of them`);
  }
  if (Object(given[0]) !== given[0]) {
    throw new TypeError(`${name} takes no object of arguments, so make its \`on\` a function`);
  }
  const values = on.map((argument) => given[0][argument]);
  const missing = on.find((_, place) => values[place] === undefined);
  if (missing) throw new NotDone(`Nothing was sent. The call must give ${missing}.`);
  if (!isData(values)) throw new TypeError(`\`on\` of ${name} names an object that is not plain; make it a function`);
  return fold(values);
}

/** Makes `K-207` and ` k-207` alike, and 207 and "207". */
function fold(value) {
  if (value == null) return null;
  if (value.toJSON) return fold(value.toJSON());
  if (Array.isArray(value)) return value.map(fold);
  if (isPlain(value)) return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, fold(item)]));
  return String(value).normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");
}

const isPlain = (value) =>
  Object(value) === value && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);
const isData = (value, depth = 0) =>
  Object(value) !== value ||
  typeof value.toJSON === "function" ||
  (depth < 64 &&
    (Array.isArray(value) || isPlain(value)) &&
    Object.values(value).every((item) => isData(item, depth + 1)));
// As a key, this would make all calls one.
const isBlank = (value) =>
  Array.isArray(value) || isPlain(value)
    ? Object.values(value).every(isBlank)
    : value == null || value === "" || Number.isNaN(value);
// A framework's note on a call differs for each call, and says nothing of what the call does.
const isFrameworkContext = (value) => Object(value) === value && ("toolCallId" in value || "toolCall" in value);

function fingerprint(value) {
  try {
    return canonical(value);
  } catch {
    return randomUUID(); // What cannot be compared is never taken for the same.
  }
}

function canonical(value) {
  return JSON.stringify(value, (_, item) => {
    if (!isPlain(item)) return asJson(item);
    return Object.fromEntries(
      Object.entries(item)
        .filter(([, v]) => v != null)
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    );
  });
}

const asJson = (item) =>
  typeof item === "bigint" ? String(item) : item instanceof Map || item instanceof Set ? [...item] : item;
const digest = (value) => createHash("sha256").update(canonical(value)).digest("hex").slice(0, 32);

function identity(name, value) {
  const isNamed = typeof value === "string" ? value.trim() : typeof value === "bigint" || Number.isFinite(value);
  if (!isNamed) throw new TypeError(`a request's ${name} must be text or a number, and not empty`);
  return digest(String(value));
}

function amount(name, value) {
  if (typeof value !== "number" || !(value >= 0)) throw new TypeError(`${name} must be a number, 0 or more`);
  return value;
}

// One call

/**
 * A thing's latest record stands in the slot named by the thing. Before another request takes that
 * slot, a finished record is copied to the slot named by its id. Every write is a compare-and-set,
 * and a call that loses one reads again.
 */
class Call {
  constructor(store, tool, given, { record, subject }) {
    Object.assign(this, { store, tool, given, subject, wanted: record, attempts: 0, failure: null });
  }

  async run(waitMs) {
    const { store, wanted } = this;
    let deadline = Date.now() + waitMs;
    for (let pause = 10; ;) {
      const last = await this.#read();
      const isOwn = last && this.#answers(last);
      let sent;
      if (isOwn && last.state === "done") {
        return this.#repeat(last);
      } else if (last?.state !== "sent") {
        if (this.failure) throw this.#tryAgain();
        sent = await this.#sendNew(last);
      } else if (await isHeld(last)) {
        if (Date.now() > deadline) {
          throw new Stopped("An earlier call is still in progress, so nothing was sent now.", "outcome_unknown");
        }
        await sleep((pause = Math.min(2 * pause, 250)));
      } else if (!last.doubtedAt || !isOwn) {
        // This call may be that one's retry. So if that one happened, it stands for this one too.
        const standsFor = isOwn ? last.standsFor : [...last.standsFor, wanted.id];
        await store.put({ ...last, standsFor, holder: null, doubtedAt: last.doubtedAt ?? Date.now() });
      } else if (!this.#mayResend(last)) {
        await this.#ask(last, waitMs);
      } else if (this.failure) {
        throw this.#tryAgain();
      } else {
        sent = await this.#send({ ...last, isResent: true }, this.#argumentsOf(last));
      }
      if (sent) return sent;
      if (this.failure) deadline = Math.max(deadline, this.failure.at + waitMs);
    }
  }

  /** The record that bears on this call, if any. The thing comes first, as it is copied before it changes. */
  async #read() {
    const { store, wanted } = this;
    for (const id of (await store.ownerless?.(wanted, this.subject)) ?? []) {
      const record = await store.get(id);
      if (["done", "sent"].includes(record?.state)) return record;
    }
    const last = await store.get(wanted.thing);
    const copy = wanted.id === wanted.thing ? null : await store.get(wanted.id);
    this.attempts = Math.max(0, ...[last, copy].map((record) => (record?.id === wanted.id ? record.attempt : 0)));
    return copy?.state === "done" ? copy : last;
  }

  #answers(record) {
    return record.request === OWNERLESS || [record.id, ...record.standsFor].includes(this.wanted.id);
  }

  #isExact(record) {
    return ["owner", "request", "digest"].every((field) => record[field] === this.wanted[field]);
  }

  #repeat(record) {
    if (this.#isExact(record)) return { result: record.result };
    const isOwners = this.wanted.owner && record.owner === this.wanted.owner;
    const shown = isOwners && {
      ...(record.arguments && { arguments: JSON.parse(record.arguments) }),
      result: record.result,
    };
    const message =
      `Nothing was sent now. An earlier call did what is shown here, and ${record.tool} acts once for ` +
      `${this.tool.on ? "this" : "each message of the user's"}. If this call meant something else, say that it was not done.`;
    throw new Stopped(message, "already_done", { at: timeOf(record), ...shown });
  }

  #tryAgain() {
    return new Stopped(
      `Failed${this.failure.said ? `: ${this.failure.said}` : ` with ${this.failure.name}`}. It is safe to retry.`,
      "try_again",
    );
  }

  /** The arguments of the record's own call, or null if this call cannot stand in for it. */
  #argumentsOf(record) {
    const { wanted, given } = this;
    const isAlike =
      record.request === OWNERLESS || (record.owner === wanted.owner && record.positional === wanted.positional);
    if (!isAlike) return null;
    if (!record.arguments || record.arguments === wanted.arguments) return given;
    // JSON does not give back a Date or a BigInt, and a changed copy is not the first call.
    return record.original ? [JSON.parse(record.original), ...given.slice(1)] : null;
  }

  #mayResend(record) {
    const { keyed, idempotent, keyLifeS, lookup } = this.tool;
    const keyHolds = (idempotent || (keyed && record.hasKey)) && Date.now() - record.sentAt < keyLifeS * 1000;
    // A service may replay its error for good, and each resend would start the lookup's wait anew.
    const hasFailedTwice = record.isResent && (lookup || this.failure);
    const isAnothers = record.request === OWNERLESS && record.arguments !== this.wanted.arguments;
    return keyHolds && !hasFailedTwice && !isAnothers && this.#argumentsOf(record);
  }

  async #sendNew(last) {
    const { store, wanted, given } = this;
    if (last?.state === "done") await archive(store, last);
    const isResumed = last?.state === "paused" && last.id === wanted.id;
    const before = isResumed && (await this.#lookUp(last));
    if (before && before !== NOT_FOUND) {
      await store.put({ ...last, state: "done", result: storable(before[FOUND]) });
      return;
    }
    const attempt = isResumed ? last.attempt : this.attempts + 1;
    const original = wanted.arguments && isJson(given[0]) ? JSON.stringify(given[0]) : null;
    const fresh = { slot: wanted.thing, version: last?.version, standsFor: [], attempt, original, sentAt: Date.now() };
    return this.#send({ ...wanted, ...fresh }, given);
  }

  /** Gives the result if this call is to have it, and nothing if the store must be read again. */
  async #send(record, given) {
    const { tool } = this;
    const hold = new Hold(this.store);
    if (!(await hold.take(record))) return;
    const key = () => {
      if (tool.keyed) hold.noteKey();
      return keyOf(record);
    };
    let result;
    try {
      result = await currentKey.run(key, () => finish(tool.send(...given)));
      if (isFailure(result)) throw new Failed(result instanceof Error ? result.name : failureText(result));
    } catch (error) {
      return this.#fail(hold, record, error);
    }
    await hold.release({ state: "done", result: storable(result) });
    if (this.#isExact(record)) return { isFresh: true, result };
    return this.#repeat({ ...record, result: storable(result) });
  }

  async #fail(hold, record, error) {
    let outcome = { state: "sent", doubtedAt: Date.now() };
    let isRefusal;
    try {
      isRefusal = error instanceof NotDone || error?.cause instanceof NotDone || this.tool.notDone(error);
      // The refusal of a resent request may speak of that one, and not of the earlier one.
      if (isRefusal && (!record.isResent || error instanceof Declined)) outcome = { state: "not_done" };
      else if (isPause(error) && !record.isResent && !hold.hasKey) outcome = { state: "paused" };
    } finally {
      await hold.release(outcome);
    }
    if (isPause(error) || error?.is_bubble_up) throw error;
    if (outcome.state === "not_done" && record.isResent && !this.#isExact(record)) return;
    if (outcome.state === "not_done") throw new NotDone(error.message);
    console.warn(`${record.tool} failed, and may have taken effect (${record.id}): ${error}`);
    const said = (error instanceof Failed || error instanceof NotDone) && error.message;
    this.failure = { name: error?.name ?? "an error", said, at: Date.now() };
    if (!hold.isReleased) throw unknownOutcome(record, said);
  }

  /** Returns once the record has moved on, whoever moved it. Throws if the outcome stays unknown. */
  async #ask(record, waitMs) {
    for (let pause = 200; this.tool.lookup && this.#argumentsOf(record); pause *= 4) {
      const askedAfter = Date.now() - record.doubtedAt;
      const untilSure = this.tool.inFlightS * 1000 - askedAfter;
      const answer = await this.#lookUp(record);
      if (answer === NOT_FOUND && untilSure <= 0) return this.store.put({ ...record, state: "not_done" });
      if (answer && answer !== NOT_FOUND)
        return this.store.put({ ...record, state: "done", result: storable(answer[FOUND]) });
      if (askedAfter >= waitMs) break;
      await sleep(Math.min(pause, waitMs - askedAfter, untilSure > 0 ? untilSure : pause));
      if ((await this.store.get(record.slot))?.version !== record.version) return;
    }
    throw unknownOutcome(record, this.failure?.said);
  }

  /** Gives what `found` gave, or NOT_FOUND, or nothing. */
  async #lookUp(record) {
    const given = this.#argumentsOf(record);
    if (!this.tool.lookup || !given) return;
    try {
      const answer = await currentKey.run(
        () => keyOf(record),
        () => this.tool.lookup(...given),
      );
      if (answer === NOT_FOUND || FOUND in Object(answer)) return answer;
      console.warn(`the lookup for ${record.tool} proved nothing; it must give found(result) or NOT_FOUND`);
    } catch (error) {
      console.warn(`the lookup for ${record.tool} failed: ${error}`);
    }
  }
}

async function archive(store, record) {
  for (const slot of [record.id, ...record.standsFor]) {
    let copy;
    do copy = await store.get(slot);
    while (copy?.state !== "done" && !(await store.put({ ...record, slot, version: copy?.version })));
  }
}

/** A tool that yields acts only as it is read, so it is read to its end. The last value is its result. */
async function finish(returned) {
  let result = await returned;
  if (result?.[Symbol.asyncIterator] || (typeof result?.next === "function" && result[Symbol.iterator])) {
    const values = result;
    result = undefined;
    for await (result of values);
  }
  return result;
}

/** The result as JSON holds it. Of a LangChain message only the content, and of a command nothing. */
function storable(result) {
  try {
    if (result?.lg_name || result instanceof Response) return "Done.";
    const text = JSON.stringify(result?.lc_serializable ? result.content : result, (_, item) => asJson(item));
    return text && JSON.parse(text);
  } catch {
    return "Done.";
  }
}

const isJson = (value) =>
  Array.isArray(value) || isPlain(value)
    ? Object.values(value).every(isJson)
    : Object(value) !== value && typeof value !== "bigint";
const isFailure = (result) =>
  Boolean(
    result instanceof Error || result?.status === "error" || result?.isError || result?.is_error || result?.error,
  ) ||
  result?.ok === false ||
  result?.success === false;
const failureText = (result) =>
  result instanceof Response ? `HTTP ${result.status}` : JSON.stringify(storable(result));
// LangGraph's `interrupt()`. On resume it runs the tool again from the top.
const isPause = (error) => ["GraphInterrupt", "NodeInterrupt"].includes(error?.name);
// The attempt is part of the key, because a service replays a refusal to the key that met it.
const keyOf = (record) => `${record.id}-${record.attempt}`;
const timeOf = (record) => `${new Date(record.sentAt).toISOString().slice(0, 19).replace("T", " ")}Z`;
const unknownOutcome = (record, said) =>
  new Stopped(
    (said ? `The tool said: ${said}. ` : "") +
      "It is not known whether this, or an earlier call like it, took effect, so nothing new was sent. " +
      `Do not say that it did, or that it did not. A person must check (reference ${record.id}).`,
    "outcome_unknown",
  );

// Who is at work

/** Keeps a record marked as in progress while its tool runs. It holds no connection and no lock. */
class Hold {
  hasKey = false;
  isReleased = false;
  #claim = randomUUID();
  #writes = Promise.resolve();
  #store;
  #record;
  #outcome;
  #timer;

  constructor(store) {
    this.#store = store;
  }

  async take(record) {
    const held = { state: "sent", claim: this.#claim, holder: await thisProcess(), doubtedAt: null };
    this.#record = { ...record, ...held, leaseUntil: Date.now() + LEASE_MS };
    try {
      this.#record = await this.#store.put(this.#record);
    } catch (error) {
      // The claim may stand although its answer was lost. Nothing was sent under it.
      this.#outcome = record.isResent ? { doubtedAt: record.doubtedAt } : { state: "not_done" };
      throw error;
    } finally {
      if (this.#record) this.#timer = setInterval(() => this.#queue(), RENEWAL_MS).unref();
    }
    return Boolean(this.#record);
  }

  noteKey() {
    if (this.hasKey) return;
    this.hasKey = true;
    this.#store.noteKey?.(this.#record);
    this.#queue();
  }

  /** If the store is out of reach, the timer goes on trying, and the caller still gets its result. */
  release(outcome) {
    this.#outcome = outcome;
    return this.#queue();
  }

  #queue() {
    const warn = (error) => console.warn(`${this.#record.tool} could not be recorded for now: ${error.message}`);
    return (this.#writes = this.#writes.then(() => this.#write()).catch(warn));
  }

  async #write() {
    if (this.isReleased) return;
    const [store, mine, outcome] = [this.#store, this.#record, this.#outcome];
    const changes = outcome
      ? { ...outcome, holder: null }
      : { holder: mine.holder, doubtedAt: null, leaseUntil: Date.now() + LEASE_MS };
    const isDone = outcome?.state === "done";
    for (let last = mine; ; last = await store.get(mine.slot)) {
      // An effect that happened is recorded even if its holder was given up for dead meanwhile.
      const isMine = isDone
        ? last?.id === mine.id && last.state !== "done"
        : last?.claim === this.#claim && last.state === "sent";
      if (!isMine) {
        if (isDone && last?.id !== mine.id) await archive(store, { ...mine, ...changes });
        break;
      }
      const { version, standsFor } = last;
      const written = await store.put({ ...mine, version, standsFor, ...changes, hasKey: mine.hasKey || this.hasKey });
      if (!written) continue;
      this.#record = written;
      break;
    }
    if (!outcome) return;
    this.isReleased = true;
    clearInterval(this.#timer);
  }
}

/** On this machine the holder's process decides, however slow it is. On another, its lease does. */
async function isHeld({ holder, leaseUntil }) {
  if (!holder) return false;
  if (holder.machine !== (await thisProcess()).machine) return Date.now() < leaseUntil;
  try {
    process.kill(holder.pid, 0); // Signal 0 only asks.
  } catch (error) {
    if (error.code === "ESRCH") return false;
  }
  const started = await startOf(holder.pid);
  return !started || !holder.started || started === holder.started;
}

let ownHolder;
/** Containers may share a host name and reuse process ids, which Linux lets us tell apart. */
function thisProcess() {
  const [read, link, none] = [(file) => fs.readFile(file, "utf8"), fs.readlink, () => ""];
  return (ownHolder ??= Promise.all([
    startOf(process.pid),
    read("/proc/sys/kernel/random/boot_id").catch(none),
    link("/proc/self/ns/pid").catch(none),
  ]).then(([started, ...machine]) => ({ machine: digest([hostname(), machine]), pid: process.pid, started })));
}

async function startOf(pid) {
  const status = await fs.readFile(`/proc/${pid}/stat`, "utf8").catch(() => "");
  const fields = status.slice(status.lastIndexOf(")") + 2).split(" ");
  return fields[0] === "Z" ? "ended" : fields[19];
}

// Stores. `put` and `delete` succeed only if the slot still has the record's `version`, or is empty
// where it has none. `put` gives the record as written, or null.

function storeFor(store) {
  if (typeof store?.query === "function") return new Postgres(async () => store);
  if (store instanceof URL) store = store.href;
  if (typeof store !== "string" || !store.trim()) {
    throw new Error("the guard needs a store; give Once a folder, a postgresql:// URL or a pg pool, or set ONCE_STORE");
  }
  if (/^postgres(ql)?:\/\//i.test(store.trim())) return new Postgres(() => poolFor(store.trim()));
  if (store.startsWith("file://")) return new Folder(fileURLToPath(store));
  // The message leaves the text out, as it may hold a password.
  if (/:\/\/|\b(host|password|dbname)\s*=/i.test(store)) {
    throw new Error("the guard's store is an address of an unknown kind; give a folder or a postgresql:// URL");
  }
  return new Folder(path.resolve(store));
}

async function poolFor(connectionString) {
  const driver = "pg"; // By a variable, so that a bundler does not ask for it where it is not used.
  const { default: pg } = await import(/* webpackIgnore: true */ driver).catch(() => {
    throw new Error("a postgresql:// store needs the pg package; run `npm install pg`");
  });
  const pool = new pg.Pool({ connectionString, allowExitOnIdle: true, connectionTimeoutMillis: LEASE_MS });
  return pool.on("error", () => {}); // The pool replaces an idle connection that broke.
}

const stamped = (record) => ({ ...record, format: FORMAT, version: randomUUID(), writtenAt: Date.now() });

function parsed(text) {
  const record = JSON.parse(text);
  if (record.format > FORMAT) throw new Error(`the store has format ${record.format}; use the once.mjs that wrote it`);
  return record;
}

/** Runs `open` until it has once succeeded. */
function lazily(open) {
  let opened;
  return () => (opened ??= open().catch((error) => ((opened = null), Promise.reject(error))));
}

/** Each step is one statement outside any transaction, so a pooler may send it anywhere. */
class Postgres {
  constructor(connect) {
    const connected = lazily(connect);
    this.pool = lazily(async () => {
      const pool = await connected();
      const exists = async () => (await pool.query("SELECT to_regclass('once_js_calls') AS name")).rows[0].name;
      const create = "CREATE TABLE once_js_calls (slot text PRIMARY KEY, version text NOT NULL, record text NOT NULL)";
      try {
        if (!(await exists())) await pool.query(create);
      } catch (error) {
        if (!(await exists())) throw error; // Otherwise another process made it first.
      }
      return pool;
    });
  }

  async #query(text, ...values) {
    return (await this.pool()).query(text, values);
  }

  async get(slot) {
    const { rows } = await this.#query("SELECT record FROM once_js_calls WHERE slot = $1", slot);
    return rows.length ? parsed(rows[0].record) : null;
  }

  async all() {
    return (await this.#query("SELECT record FROM once_js_calls")).rows.map((row) => parsed(row.record));
  }

  async put(record) {
    const next = stamped(record);
    const row = [next.slot, next.version, JSON.stringify(next)];
    const { rowCount } = await (record.version
      ? this.#query(
          "UPDATE once_js_calls SET version = $2, record = $3 WHERE slot = $1 AND version = $4",
          ...row,
          record.version,
        )
      : this.#query("INSERT INTO once_js_calls VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", ...row));
    return rowCount ? next : null;
  }

  async delete({ slot, version }) {
    return (
      (await this.#query("DELETE FROM once_js_calls WHERE slot = $1 AND version = $2", slot, version)).rowCount > 0
    );
  }
}

/**
 * `calls/SLOT/` holds one empty file, named by the version, and `calls/SLOT.VERSION.json` is the
 * record. Only one writer can rename that file. Format 1 kept numbered files in `ID/`. Those are
 * read where they lie, until a record in `calls/` takes their place.
 */
class Folder {
  constructor(root) {
    this.root = root;
    this.calls = path.join(root, "calls");
    this.opened = lazily(async () => {
      if (await fs.mkdir(this.calls, { recursive: true, mode: 0o700 }))
        await Promise.all([root, path.dirname(root)].map(flushFolder));
      const ownerless = new Map();
      for (const id of (await fs.readdir(root)).filter(isId)) {
        await fs.chmod(path.join(root, id), 0o700).catch(ignoring("ENOENT", "EPERM"));
        const record = await this.#formatOne(id);
        for (const name of record ? namesOf(record, record.subject) : [])
          ownerless.set(name, [...(ownerless.get(name) ?? []), id]);
      }
      return ownerless;
    });
  }

  /** The ids of the records of format 1 that have this call's subject or its arguments. */
  async ownerless(wanted, subject) {
    const ownerless = await this.opened();
    return ownerless.size ? namesOf(wanted, subject).flatMap((name) => ownerless.get(name) ?? []) : [];
  }

  async get(slot) {
    for (let missed; ;) {
      const version = (await fs.readdir(path.join(this.calls, slot)).catch(ignoring("ENOENT")))?.find((name) =>
        /^[0-9a-f-]{36}$/.test(name),
      );
      if (!version) return this.#formatOne(slot);
      const hasKey = await fs.access(this.#file({ slot, version }, "key")).then(() => true, ignoring("ENOENT"));
      const file = this.#file({ slot, version }, "json");
      const text = await fs.readFile(file, "utf8").catch(ignoring("ENOENT"));
      if (text) return { ...parsed(text), ...(hasKey && { hasKey }) };
      if (missed === version) throw new Error(`the guard's store lacks ${file}; restore it from a backup`);
      missed = version;
    }
  }

  async all() {
    await this.opened();
    const records = [];
    for (const slot of new Set([...(await fs.readdir(this.root)), ...(await fs.readdir(this.calls))].filter(isId))) {
      records.push(await this.get(slot));
    }
    return records.filter(Boolean);
  }

  async put(record) {
    const next = stamped(record);
    const [slot, draft] = [path.join(this.calls, next.slot), this.#file(next, "draft")];
    await flush(this.#file(next, "json"), "wx", JSON.stringify(next));
    await flushFolder(this.calls);
    try {
      if (record.version) {
        await fs.rename(path.join(slot, record.version), path.join(slot, next.version));
      } else {
        await fs.mkdir(draft, { mode: 0o700 });
        await fs.writeFile(path.join(draft, next.version), "", { mode: 0o600 });
        await flushFolder(draft);
        await fs.rename(draft, slot); // It fails if the slot holds a version.
      }
    } catch (error) {
      const lost = record.version
        ? ["ENOENT"]
        : ["ENOTEMPTY", "EEXIST", ...(process.platform === "win32" ? ["EPERM"] : [])];
      if (!lost.includes(error.code)) throw error;
      await this.#discard(next, "json", "draft");
      return null;
    }
    await flushFolder(record.version ? slot : this.calls);
    if (record.version) await this.#discard(record, "json", "key");
    return next;
  }

  async delete(record) {
    const slot = path.join(this.calls, record.slot);
    await fs.rm(path.join(this.root, record.slot), { recursive: true, force: true });
    if (!record.version) return true;
    if (!(await fs.unlink(path.join(slot, record.version)).then(() => true, ignoring("ENOENT")))) return false;
    await fs.rmdir(slot).catch(ignoring("ENOENT", "ENOTEMPTY", "EEXIST"));
    await this.#discard(record, "json", "key");
    return true;
  }

  /** The one write that is not awaited, since a kill may follow `once.key()` at once. It is not flushed. */
  noteKey(record) {
    writeFileSync(this.#file(record, "key"), "", { mode: 0o600 });
  }

  /** Deletes what a kill in the middle of a write left behind. */
  async sweep(before) {
    await this.opened();
    for (const name of await fs.readdir(this.calls)) {
      const [slot, version, ending] = name.split(".");
      const written = isId(slot) && ending && (await fs.stat(path.join(this.calls, name)).catch(ignoring("ENOENT")));
      if (written?.mtimeMs < before && (await this.get(slot))?.version !== version)
        await this.#discard({ slot, version }, ending);
    }
  }

  #file({ slot, version }, ending) {
    return path.join(this.calls, `${slot}.${version}.${ending}`);
  }

  #discard(record, ...endings) {
    return Promise.all(endings.map((ending) => fs.rm(this.#file(record, ending), { recursive: true, force: true })));
  }

  async #formatOne(id) {
    const names = (await fs.readdir(path.join(this.root, id)).catch(ignoring("ENOENT"))) ?? [];
    const step = Math.max(0, ...names.map((name) => Number(/^(\d+)\.json$/.exec(name)?.[1] ?? 0)));
    if (!step) return null;
    const old = parsed(await fs.readFile(path.join(this.root, id, `${step}.json`), "utf8"));
    const kept = { arguments: canonical(JSON.parse(old.arguments)), original: old.arguments, writtenAt: old.sentAt };
    return { ...old, ...kept, slot: id, request: OWNERLESS, standsFor: [], holder: null };
  }
}

const isId = (name) => /^[0-9a-f]{32}$/.test(name);
const namesOf = (record, subject) => [
  ...(subject == null ? [] : [digest([record.tool, "on", fold([subject].flat())])]),
  ...(record.arguments ? [digest([record.tool, "arguments", record.arguments])] : []),
];
const ignoring =
  (...codes) =>
  (error) =>
    codes.includes(error.code) ? undefined : Promise.reject(error);
// Windows cannot open a folder to flush it.
const flushFolder = (folder) => process.platform !== "win32" && flush(folder, "r");

async function flush(name, flags, text) {
  const file = await fs.open(name, flags, 0o600);
  try {
    if (text) await file.writeFile(text);
    await file.sync();
  } finally {
    await file.close();
  }
}

// The command

const USAGE = `node once.mjs STORE                            list the unknown outcomes
node once.mjs STORE --done ID [--result TEXT]  it happened, so it is never sent again
node once.mjs STORE --not-done ID              it did not, so it may be sent again
node once.mjs STORE --all                      list every effect
node once.mjs STORE --reopen ID                it was wrongly recorded as done
node once.mjs STORE --prune DAYS               delete older records, except unknown outcomes`;

async function main() {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }];
  const options = { done: text, "not-done": text, result: text, reopen: text, prune: text, all: flag, help: flag };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const { result, ...actions } = values;
  const { done, "not-done": notDone, reopen, prune, all, help } = actions;
  if (help) return console.log(USAGE);
  const isMisused = Object.keys(actions).length > 1 || Object.values(actions).includes("") || (result && !done);
  if (positionals.length !== 1 || isMisused) throw new Error(USAGE);
  const { root } = storeFor(positionals[0]);
  if (root && !(await fs.readdir(root).catch(() => [])).some((name) => name === "calls" || isId(name))) {
    throw new Error(`${positionals[0]} is no store of effects; name the folder that Once was given`);
  }
  const once = new Once(positionals[0]);
  if (prune) return console.log(`Records deleted: ${await once.prune(prune.trim() ? Number(prune) : NaN)}.`);
  if (reopen) await once.reopen(reopen);
  if (done || notDone) await once.settle(done || notDone, { happened: Boolean(done), result });
  const line = (r) =>
    [r.id, timeOf(r), ...(all ? [r.state] : []), r.tool, r.arguments ?? ""].join("  ").replace(/\p{C}/gu, " ");
  const lines = (await (all ? once.all() : once.unknown())).map(line);
  console.log(lines.join("\n") || (all ? "The store is empty." : "No outcome is unknown."));
}

// By its name too, since a bundler makes this file part of the program that is run.
const script = process.argv[1] ?? "";
if (path.basename(script) === "once.mjs" && import.meta.url === pathToFileURL(realpathSync(script)).href) {
  main().catch((error) => {
    console.error(error.message || error.code);
    process.exitCode = 2;
  });
}
