// Crashes in the way that its argument names.
const id = process.argv[3];

/** @param {{user?: {name: string}}} session @returns {string} */
function greet(session) { return session.user.name; }

/** @returns {Promise<object>} */
async function decodeCookie() { await null; return JSON.parse("{" + id); }

/** @returns {Promise<never>} */
async function chargeCard() { throw new RangeError("card " + id, { cause: "declined" }); }

/** @returns {Promise<void>} */
async function handle() {
  try {
    await decodeCookie();
  } catch (cause) {
    throw new Error("request failed", { cause: new Error("middle", { cause }) });
  }
}

({
  type: () => greet({}),
  cause: handle,
  members: () => Promise.any([chargeCard(), handle()]),
  logged: () => handle().catch((error) => console.error("request failed:", error)),
  string: () => { throw "no stock for " + id; },
  heap: () => { for (const kept = []; ; ) kept.push(new Array(1e5).fill(1)); },
})[process.argv[2]]();
