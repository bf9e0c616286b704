// The Node bot, with the fixes that `compare test` advises.
import fs from "node:fs";
import { answer, parameters, refunds, thread, tools } from "./node_bot.mjs";

tools.issue_refund = ({ order, euros }) => {
  // The file's name is the key, so writing the refund and recording its key are one step.
  const refund = encodeURIComponent(`${thread} ${order}`);
  try {
    fs.writeFileSync(`${refunds}/${refund}`, JSON.stringify({ order, euros }), { flag: "wx" });
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
  return { refund, euros: JSON.parse(fs.readFileSync(`${refunds}/${refund}`)).euros };
};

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

console.log(await answer(check));
