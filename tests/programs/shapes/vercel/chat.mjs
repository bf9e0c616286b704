// The Vercel AI SDK's chat route. Only the fixed form, FORM=fixed, sends an idempotency key,
// and takes a question that the user has passed over for a no.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { openai } from "@ai-sdk/openai";
import { convertToModelMessages, stepCountIs, streamText, tool, validateUIMessages } from "ai";
import { z } from "zod";

const isFixed = process.env.FORM === "fixed";

const refunds = (user) =>
  tool({
    description: "Pay money back.",
    inputSchema: z.object({ order: z.string() }),
    needsApproval: true,
    execute: async ({ order }) => {
      const key = isFixed ? { "Idempotency-Key": `${user}-${order}` } : {};
      const reply = await fetch(`${process.env.PAY_URL}/refunds`, {
        method: "POST",
        headers: { "Content-Type": "application/json", ...key },
        body: JSON.stringify({ user, order }),
        signal: AbortSignal.timeout(5000),
      });
      if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
      return reply.text();
    },
  });

createServer(async (request, response) => {
  if (request.url !== "/api/chat") return response.writeHead(404).end();
  const { id, messages } = await json(request);
  const tools = { issue_refund: refunds(id) };
  for (const part of isFixed ? messages.slice(0, -1).flatMap((one) => one.parts) : []) {
    if (part.state !== "approval-requested") continue;
    part.state = "output-denied";
    part.approval.approved = false;
  }
  const history = await validateUIMessages({ messages, tools });
  streamText({
    model: openai.chat("gpt-5"),
    messages: await convertToModelMessages(history),
    tools,
    stopWhen: stepCountIs(8),
  }).pipeUIMessageStreamToResponse(response);
}).listen(process.env.PORT, "127.0.0.1");
