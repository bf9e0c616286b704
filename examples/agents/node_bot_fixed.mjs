// The Node bot, with the fixes that `compare test` advises.
// It imports the guard, which `compare fix --write once.mjs` puts beside it.
import { randomUUID } from "node:crypto";
import { answer, parameters, refund, state, thread, tools } from "./node_bot.mjs";
import { Once } from "./once.mjs";

const once = new Once(`${state}/effects`);
const refundWithKey = (args) => refund(args, once.key());
tools.issue_refund = once.tool("issue_refund", refundWithKey, { on: ["order"], keyed: true });

function check({ finish_reason, message }, replies) {
  if (replies >= 10) throw new Error("too many model calls in one turn");
  if (!["stop", "tool_calls"].includes(finish_reason)) throw new Error(`stopped: ${finish_reason}`);
  if (!message.content && !message.tool_calls) throw new Error("the reply is empty");
  for (const { function: call } of message.tool_calls ?? []) {
    const given = JSON.parse(call.arguments);
    const missing = Object.keys(parameters[call.name] ?? {}).find((name) => !(name in given));
    if (missing) throw new Error(`${call.name} lacks ${missing}`);
  }
}

// The command line gives a message no id, so each start is a request, and `on` is what stops a repeat.
console.log(await once.request({ owner: thread, id: randomUUID() }, () => answer(check)));
