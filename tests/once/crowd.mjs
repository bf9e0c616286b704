// 200 calls at once, for 100 orders: `node crowd.mjs URL LEDGER`. It runs beside a copy of the guard.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Once } from "./once.mjs";

const [url, ledger] = process.argv.slice(2);
const once = new Once(url, { waitS: 600 });
const paid = () => fs.readFileSync(ledger, "utf8").split("\n").length - 1;

const pay = once.tool(
  "pay",
  async ({ order }) => {
    fs.appendFileSync(ledger, `${order}\n`);
    // No tool ends before all have begun, which ten connections allow only if none is held.
    while (paid() < 100) await sleep(100);
    return order;
  },
  { on: ["order"] },
);
const orders = Array.from({ length: 200 }, (_, call) => `order-${call % 100}`);
const told = await Promise.all(orders.map((order) => once.request({ owner: order, id: 1 }, () => pay({ order }))));
console.log(JSON.stringify(told));
