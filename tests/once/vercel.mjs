// Two customers at once, through the Vercel AI SDK. The model calls the tool again in other words.
// It runs beside a copy of the guard, and prints who was paid and what the model was told.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAI } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { Once } from "./once.mjs";

const provider = createServer(async (request, response) => {
  const calls = (await json(request)).messages.filter(({ role }) => role === "tool").length;
  const input = JSON.stringify({ order: "K-207", reason: ["leaks", "leaks", "it leaks"][calls] });
  const call = { index: 0, id: `call-${calls}`, type: "function", function: { name: "refund", arguments: input } };
  const choice = { index: 0, delta: { tool_calls: [call] }, finish_reason: "tool_calls" };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
});
await new Promise((resolve) => provider.listen(0, "127.0.0.1", resolve).unref());
const model = createOpenAI({ apiKey: "dummy", baseURL: `http://127.0.0.1:${provider.address().port}` }).chat("gpt-5");

const paid = [];
const tools = {
  refund: tool({
    inputSchema: z.object({ order: z.string(), reason: z.string() }),
    async *execute(_, { experimental_context: { customer } }) {
      yield "Working.";
      paid.push(customer);
      yield `Refunded ${customer}.`;
    },
  }),
};
const once = new Once("effects");
tools.refund.execute = once.tool("refund", tools.refund.execute);

// The streams are read after their requests have returned, as a server reads them.
const streams = ["ana", "bo"].map((customer) => {
  const options = { model, tools, prompt: "Refund K-207.", stopWhen: stepCountIs(3) };
  const context = { customer, token: "s3cret" };
  return once.request({ owner: customer, id: 1 }, () => streamText({ ...options, experimental_context: context }));
});
const steps = await Promise.all(streams.map((stream) => stream.steps));
const told = steps.map((own) => own.map(({ toolResults: [{ output }] }) => output.code ?? output));
console.log(JSON.stringify({ paid: paid.sort(), told }));
provider.closeAllConnections();
