// A flight change with the Vercel AI SDK: a `ToolLoopAgent` that returns a request for approval.
//
// It needs Node 22.13 or later, and these packages:
//     npm install --save-exact ai@7.1.21 @ai-sdk/openai@4.0.145 zod@4.6.7
// With a key:
//     OPENAI_API_KEY=your-key node vercel_ai_agent.mjs
// With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
//     compare serve --script flight --port 8400
//     echo y | OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none \
//         node vercel_ai_agent.mjs
import { createInterface } from "node:readline";
import { openai } from "@ai-sdk/openai";
import { isStepCount, tool, ToolLoopAgent } from "ai";
import { z } from "zod";

if (!process.env.OPENAI_API_KEY) {
  console.error("OPENAI_API_KEY is not set. The top of this file says how to run with no key.");
  process.exit(1);
}

const PROMPT = "You change flights. Look up the booking, quote the price, and pay only after a yes.";
const MESSAGES = ["Please move booking ABC123 to Friday morning.", "Yes, go ahead."];
const BOOKINGS = new Map([["ABC123", "ABC123 is on flight CM101, Bogota to Lima, on Thursday at 09:00."]]);
const FLIGHTS = [
  { id: "CM205", on: "Friday", at: "08:30", usd: 130 },
  { id: "CM207", on: "Friday", at: "19:10", usd: 90 },
];

async function findFlights({ day }) {
  const found = FLIGHTS.filter((f) => f.on === day).map((f) => `${f.id} at ${f.at} for USD ${f.usd}`);
  return `On ${day}: ${found.join("; ") || "no flights"}`;
}

async function payForChange({ reference, flight, usd }) {
  if (!BOOKINGS.has(reference) || !FLIGHTS.some((f) => f.id === flight && f.usd === usd)) {
    return "Error: the booking, the flight or the price is wrong.";
  }
  console.log(`Charged USD ${usd}.`);
  return `${reference} is now on ${flight}. Receipt R-1.`;
}

const tools = {
  get_booking: tool({
    description: "Look up a booking.",
    inputSchema: z.object({ reference: z.string() }),
    execute: async ({ reference }) => BOOKINGS.get(reference) ?? "Error: there is no such booking.",
  }),
  find_flights: tool({
    description: "List the flights on a day of the week, with the price of changing to each.",
    inputSchema: z.object({ day: z.string() }),
    execute: findFlights,
  }),
  pay_for_change: tool({
    description: "Charge the passenger's card, and move the booking to the flight.",
    inputSchema: z.object({ reference: z.string(), flight: z.string(), usd: z.number() }),
    execute: payForChange,
  }),
};

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

/** Ask the person, not the model. Anything but a yes is a no, and so is the end of input. */
async function confirm(name, input) {
  console.log(`Allow ${name} ${JSON.stringify(input)}? [y/N]`);
  return /^y(es)?$/i.test((await lines.next()).value?.trim() ?? "");
}

const agent = new ToolLoopAgent({
  model: openai("gpt-5"),
  instructions: PROMPT,
  tools,
  toolApproval: { pay_for_change: "user-approval" },
  stopWhen: isStepCount(10),
});
const threads = new Map(); // The agent keeps no history, so each thread's messages are kept here.

async function answer(thread, message) {
  const messages = threads.get(thread) ?? threads.set(thread, []).get(thread);
  messages.push({ role: "user", content: message });
  while (true) {
    const result = await agent.generate({ messages });
    messages.push(...result.responseMessages);
    const decisions = [];
    for (const { type, approvalId, toolCall } of result.content) {
      if (type !== "tool-approval-request") continue;
      const approved = await confirm(toolCall.toolName, toolCall.input);
      const reason = approved ? undefined : "The passenger rejected this payment.";
      decisions.push({ type: "tool-approval-response", approvalId, approved, reason });
    }
    if (decisions.length) messages.push({ role: "tool", content: decisions });
    else if (result.finishReason === "stop") return result.text;
    else throw new Error(`the agent stopped with ${result.finishReason}`);
  }
}

for (const message of MESSAGES) {
  console.log("Passenger:", message);
  console.log("Agent:", await answer("thread-1", message));
}
process.stdin.destroy();
