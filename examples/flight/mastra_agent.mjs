// A flight change with Mastra: an agent with memory, whose run is suspended for approval.
//
// It needs Node 22.13 or later, and these packages:
//     npm install --save-exact @mastra/core@1.85.0 @mastra/memory@1.41.2 @ai-sdk/openai@4.0.145 zod@4.6.7
// With a key:
//     OPENAI_API_KEY=your-key node mastra_agent.mjs
// With no key, run the first line in another terminal. Leave out `echo y |` to answer for yourself.
//     compare serve --script flight --port 8400
//     echo y | OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none \
//         node mastra_agent.mjs
import { createInterface } from "node:readline";
import { openai } from "@ai-sdk/openai";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory } from "@mastra/memory";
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
  get_booking: createTool({
    id: "get_booking",
    description: "Look up a booking.",
    inputSchema: z.object({ reference: z.string() }),
    execute: async ({ reference }) => BOOKINGS.get(reference) ?? "Error: there is no such booking.",
  }),
  find_flights: createTool({
    id: "find_flights",
    description: "List the flights on a day of the week, with the price of changing to each.",
    inputSchema: z.object({ day: z.string() }),
    execute: findFlights,
  }),
  pay_for_change: createTool({
    id: "pay_for_change",
    description: "Charge the passenger's card, and move the booking to the flight.",
    inputSchema: z.object({ reference: z.string(), flight: z.string(), usd: z.number() }),
    requireApproval: true,
    execute: payForChange,
  }),
};

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

/** Ask the person, not the model. Anything but a yes is a no, and so is the end of input. */
async function confirm(name, input) {
  console.log(`Allow ${name} ${JSON.stringify(input)}? [y/N]`);
  return /^y(es)?$/i.test((await lines.next()).value?.trim() ?? "");
}

process.env.MASTRA_TELEMETRY_DISABLED = "1"; // Left on, Mastra reports how it is used.
const assistant = new Agent({
  id: "assistant",
  name: "Assistant",
  instructions: PROMPT,
  model: openai("gpt-5"),
  tools,
  memory: new Memory(),
  defaultOptions: { maxSteps: 10 },
});
// The store holds the threads, and the snapshot of a run that waits.
const agent = new Mastra({ agents: { assistant }, storage: new InMemoryStore() }).getAgent("assistant");

async function answer(thread, message) {
  const memory = { thread, resource: thread };
  let result = await agent.generate(message, { memory });
  while (result.finishReason === "suspended") {
    const { toolCallId, toolName, args } = result.suspendPayload;
    const call = { runId: result.runId, toolCallId, memory };
    result = (await confirm(toolName, args))
      ? await agent.approveToolCallGenerate(call)
      : await agent.declineToolCallGenerate({ ...call, reason: "The passenger rejected this payment." });
  }
  if (result.finishReason !== "stop") throw new Error(`the agent stopped with ${result.finishReason}`);
  return result.text;
}

for (const message of MESSAGES) {
  console.log("Passenger:", message);
  console.log("Agent:", await answer("thread-1", message));
}
process.stdin.destroy();
