// What handlers share through their store. On Redis, every request gets a handler of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";
import { createClient } from "redis";
import { redisStore } from "threadkeep/server";
import { gate } from "../conformance/helper.mjs";
import { startRedis } from "../helpers/databases.mjs";
import { STEP, smallShop, startHandler } from "../helpers/handler.mjs";
import { chunk, streamOf } from "../helpers/provider.mjs";

const connect = (url) =>
  createClient({ url })
    .on("error", () => {})
    .connect();

let redis;
let client;
before(async () => {
  redis = await startRedis();
  client = await connect(redis.url);
});
after(() => [client.destroy(), redis.stop()]);

const cardOf = async (post, args = {}) => (await post.tool("cancel_order", { number: "A1", ...args })).card;
const status = async (sent) => {
  const response = await sent;
  await response.text();
  return response.status;
};
const newStep = () => ({ ...STEP, key: crypto.randomUUID() });

for (const [name, store] of [
  ["in memory", () => "memory"],
  ["on Redis", () => redisStore(client, { prefix: crypto.randomUUID() })],
]) {
  const start = (t, options) => startHandler(t, { store: store(), ...options });

  describe(`writes ${name}`, () => {
    test("a quote writes nothing, and any number of confirmations write once", async (t) => {
      const { post, shop } = await start(t);
      const [card, other] = [await cardOf(post, { reason: "Too big" }), await cardOf(post, { reason: "Too dear" })];
      assert.deepEqual([card.refund, card.items.length, shop.writes], ["$5.00", 2, []]);
      const answers = await Promise.all(
        [card, other, card, other, card].map(({ token }) => post.json("confirm", { token })),
      );
      assert.deepEqual(
        answers.map(({ receipt }) => receipt.reference),
        Array(5).fill("R1"),
      );
      assert.equal(shop.writes.length, 1);
    });

    test("the same change in another conversation is not applied twice, and another change is applied", async (t) => {
      const { post, shop } = await start(t);
      await post("confirm", await cardOf(post));
      const items = [
        { name: "tent", quantity: 1 },
        { name: "Mug", quantity: 1 },
        { name: "ＭＵＧ", quantity: 1 },
      ];
      const call = { step: "cancellation", name: "cancel_order", args: { number: "#a1", items } };
      const again = await post.json("tool", call, { envelope: { conversation: "conversation-2" } });
      assert.deepEqual([again.receipt.reference, again.repeats.length, again.card], ["R1", 2, undefined]);
      await post("confirm", await cardOf(post, { items: [items[1]] }));
      assert.deepEqual(shop.writes[1].change, { kind: "cancel", items: [{ name: "Mug", quantity: 1 }] });
      assert.notEqual(shop.writes[0].key, shop.writes[1].key);
    });

    test("a token is good for one customer, unaltered, while the order is theirs", async (t) => {
      const { post, as, shop } = await start(t);
      const { token } = await cardOf(post);
      const [head, claims, signature] = token.split(".");
      const altered = Buffer.from(Buffer.from(claims, "base64url").toString().replace("A1", "B1")).toString(
        "base64url",
      );
      const unsigned = `${Buffer.from('{"alg":"none","typ":"JWT"}').toString("base64url")}.${claims}.`;
      for (const [poster, given] of [
        [await as("bo"), token],
        [await as("guest"), token],
        [post, [head, altered, signature].join(".")],
        [post, unsigned],
        [post, ""],
      ])
        assert.equal(await status(poster("confirm", { token: given })), 403);
      shop.order("A1").owner = "bo";
      assert.deepEqual([await status(post("confirm", { token })), shop.writes], [403, []]);
    });

    test("changed terms or an expired token give a new card, and a refusal is passed on", async (t) => {
      t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
      const { post, shop } = await start(t);
      const first = await cardOf(post);
      shop.refund = 400;
      const { card: second } = await post.json("confirm", first);
      t.mock.timers.tick(10 * 60_000);
      const { card: third } = await post.json("confirm", second);
      assert.deepEqual([second.cause, second.refund, third.cause, shop.writes], ["changed", "$4.00", "expired", []]);
      t.mock.method(shop.changes, "quote", () => ({ refused: "It has shipped." }), { times: 1 });
      t.mock.method(shop.changes, "apply", () => ({ refused: "Not today." }), { times: 1 });
      for (const refused of ["It has shipped.", "Not today."])
        assert.deepEqual(await post.json("confirm", third), { refused });
      assert.equal((await post.json("confirm", third)).receipt.reference, "R1");
    });

    test("a write that fails or times out is unknown, and is retried only with its key", async (t) => {
      const [shop, late, keys] = [smallShop(), gate(), []];
      const outcomes = [() => Promise.reject(new Error("Reset.")), () => late.then(() => ({ reference: "late" }))];
      shop.changes.apply = (_order, _change, { key }) => outcomes[keys.push(key) - 1]();
      const { post, eventsOf, background } = await start(t, { shop, limits: { shopTimeoutMs: 50 } });
      const { card } = await post.json("confirm", await cardOf(post));
      shop.changes.quote = () => ({ refused: "It is cancelled already." });
      const askedAgain = await cardOf(post);
      const { card: timedOut } = await post.json("confirm", askedAgain);
      assert.deepEqual(
        [card, askedAgain, timedOut].map(({ cause }) => cause),
        Array(3).fill("unknown"),
      );
      late.open();
      await Promise.all(background);
      assert.equal((await post.json("confirm", timedOut)).receipt.reference, "late");
      assert.deepEqual(
        [keys, eventsOf("write").map(({ outcome }) => outcome)],
        [
          [keys[0], keys[0]],
          ["unknown", "unknown"],
        ],
      );
    });

    test("an unknown write is not repeated past a refusal once it is old, or another has come between", async (t) => {
      t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
      const cancelTent = async (post) =>
        post("confirm", await cardOf(post, { items: [{ name: "Tent", quantity: 1 }] }));
      // Redis keeps its own time.
      const cases = [[cancelTent, 1], ...(store() === "memory" ? [[() => t.mock.timers.tick(11 * 60_000), 0]] : [])];
      for (const [between, writes] of cases) {
        const { post, shop } = await start(t);
        t.mock.method(shop.changes, "apply", () => Promise.reject(new Error("Reset.")), { times: 1 });
        await post("confirm", await cardOf(post));
        await between(post);
        shop.changes.quote = () => ({ refused: "It has shipped." });
        const { card } = await post.json("confirm", await cardOf(post));
        shop.order = () => null;
        assert.deepEqual(
          [card.cause, (await post.json("confirm", card)).card.cause, shop.writes.length],
          ["unknown", "unknown", writes],
        );
      }
    });

    test("after one of two is cancelled, the same words are a repeat and the whole order is not", async (t) => {
      const { post, shop } = await start(t);
      const [mug, items] = [{ id: null, name: "Mug", quantity: 2 }, [{ name: "Mug", quantity: 1 }]];
      shop.order("A1").items = [mug, { name: "Gone", quantity: 0 }];
      t.mock.method(shop.changes, "apply", () => ({ reference: `R${mug.quantity--}`, refused: null }));
      await post("confirm", await cardOf(post, { items }));
      assert.deepEqual((await post.tool("cancel_order", { number: "A1", items })).repeats, items);
      const rest = await cardOf(post);
      assert.deepEqual([rest.items, await post.json("confirm", rest)], [items, { receipt: { reference: "R1" } }]);
    });

    test("a conversation opens one ticket, which keeps what is known apart from what is said", async (t) => {
      const { post, as, shop, requests } = await start(t, { enabled: () => false });
      await post("confirm", await cardOf(post));
      const transcript = [{ from: "assistant", text: "You get $1,000." }];
      const tickets = await Promise.all([1, 2, 3].map(() => post.json("handoff", { transcript })));
      assert.deepEqual(tickets, Array(3).fill({ ticket: { reference: "T2" } }));
      assert.equal((await post.json("handoff", { transcript, message: "One more thing" })).isOld, true);
      const { verified, unverified } = shop.writes[1].ticket;
      assert.deepEqual(
        [verified.customer.id, verified.orders.map(({ number }) => number), verified.writes[0].reference],
        ["ana", ["A1"], "R1"],
      );
      assert.deepEqual(unverified, { transcript });
      const guest = await as("guest");
      for (const email of [undefined, "ana", "a@b.example\nBcc: c@d.example"])
        assert.equal(await status(guest("handoff", { transcript, email })), 400);
      const statuses = [];
      for (let count = 0; count < 6; count++)
        statuses.push(
          await status(
            guest(
              "handoff",
              { transcript, email: "g@example.com" },
              { envelope: { conversation: `conversation-${count}` } },
            ),
          ),
        );
      assert.deepEqual(
        [statuses, shop.writes[2].ticket.verified],
        [[200, 200, 200, 200, 200, 429], { customer: null, orders: [], writes: [] }],
      );
      assert.deepEqual([await status(post("model", STEP)), requests.length], [429, 0]);
    });
  });

  describe(`rejoining ${name}`, () => {
    const HALF = chunk({ content: "One, " });

    test("a reply whose page has gone is read to its end, and rejoined by that visitor alone", async (t) => {
      const rest = gate();
      const answer = (_, response) => response.write(HALF) && rest.then(() => streamOf("two."));
      const { post, as, requests, background } = await start(t, { answer });
      await (await post("model", STEP)).body.cancel();
      const running = await post("model", STEP);
      rest.open();
      await Promise.all(background);
      for (const response of [running, await post("model", STEP)])
        assert.equal(await response.text(), HALF + streamOf("two."));
      assert.equal(requests.length, 1);
      for (const other of ["bo", "guest", "guest-2"]) await status((await as(other))("model", STEP));
      assert.equal(requests.length, 4);
    });

    test("a reply that is cut, empty or refused is not kept", async (t) => {
      const answers = [
        () => HALF,
        () => streamOf("\n"),
        (_, response) => void response.writeHead(500).end(),
        () => streamOf("Whole."),
      ];
      const { post, requests } = await start(t, { answer: (...request) => answers[requests.length - 1](...request) });
      for (let count = 0; count < 5; count++) await status(post("model", STEP));
      assert.equal(requests.length, 4);
    });

    test("Stop ends the provider's stream, for its own visitor only", async (t) => {
      let closed;
      const answer = (_, response) => {
        closed = once(response, "close");
        response.write(HALF);
      };
      const { post, as, requests, eventsOf } = await start(t, { answer });
      await (await as("bo"))("stop", { turn: STEP.turn });
      const response = await post("model", STEP);
      await post("stop", { turn: STEP.turn });
      await closed;
      assert.deepEqual(
        [await response.text(), await status(post("model", newStep())), requests.length],
        [HALF, 410, 1],
      );
      assert.equal(eventsOf("model_call")[0].outcome, "stopped");
    });
  });

  describe(`limits ${name}`, () => {
    const usage = `data: ${JSON.stringify({ choices: [], usage: { prompt_tokens: 9000, completion_tokens: 1000 } })}\n\n`;
    /** Each call costs 10,000 tokens, and reserves fewer than 3,000. */
    const answer = () => chunk({ content: "Hi" }, "stop") + usage;
    async function callsAllowed(posters) {
      for (let count = 0; ; count++)
        if ((await status(posters[count % posters.length]("model", newStep()))) === 429) return count;
    }
    const many = (as, name, address) =>
      Promise.all(Array.from({ length: 12 }, (_, place) => as(`${name}${place}`, address(place))));

    test("tokens are budgeted by visitor, by address, by guests together and by shop", async (t) => {
      t.mock.timers.enable({ apis: ["Date"], now: 1.8e12 });
      const { as, post, eventsOf } = await start(t, {
        answer,
        dailyTokens: 200_000,
        limits: { visitorTokens: 20_000, addressTokens: 30_000 },
      });
      assert.equal(await callsAllowed([post]), 2);
      assert.equal(await callsAllowed(await many(as, "c", (place) => `2001:db8:0:1::${place}`)), 3);
      assert.equal(
        await callsAllowed([await as("d", "::ffff:192.0.2.1"), await as("e", "10.0.0.9, 192.0.2.1:443")]),
        1,
      );
      assert.equal(eventsOf("budget").length, 0);
      assert.equal(await callsAllowed(await many(as, "guest", (place) => `198.51.100.${place}`)), 10);
      assert.equal(await callsAllowed(await many(as, "f", (place) => `2001:db8:1:${place}::1`)), 4);
      assert.deepEqual(
        eventsOf("budget").map(({ spent }) => spent),
        [160_000],
      );
      assert.equal(await status(post("handoff", { transcript: [] })), 200);
      t.mock.timers.tick(24 * 3_600_000);
      assert.equal(await callsAllowed([post]), 2);
    });

    test("calls at once cannot overdraw, and a reservation stands if no count arrives", async (t) => {
      t.mock.timers.enable({ apis: ["Date"], now: 1.8e12 });
      const { post, requests, eventsOf } = await start(t, {
        answer: () => chunk({ content: "Hi" }, "stop"),
        limits: { visitorTokens: 10_000 },
      });
      await Promise.all(Array.from({ length: 30 }, () => status(post("model", newStep()))));
      await callsAllowed([post]);
      const [{ tokens }] = eventsOf("model_call");
      assert.ok(tokens > 1000);
      assert.equal(requests.length, Math.floor(10_000 / tokens));
    });

    test("a guest's attempts are limited by order, however it is spelt, and by address", async (t) => {
      const { as } = await start(t);
      for (let count = 1; count <= 5; count++)
        await (await as(`guest${count}`, `198.51.100.${count}`))("lookup", {
          number: `A${"-".repeat(count)}1`,
          email: "x@example.com",
        });
      const guest = await as("guest");
      assert.deepEqual(await guest.json("lookup", { number: "A1", email: "ana@example.com" }), { order: null });
      for (let count = 1; count < 20; count++)
        assert.equal(await status(guest("lookup", { number: `Z${count}`, email: "x@example.com" })), 200);
      assert.equal(await status(guest("lookup", { number: "B1", email: "bo@example.com" })), 429);
    });

    test("an address has so many requests a minute", async (t) => {
      const { post } = await start(t, { limits: { addressRequests: 2 } });
      const rate = (headers) => status(post("rate", { message: "message-1", rating: "up" }, { headers }));
      assert.deepEqual(
        [await rate(), await rate(), await rate(), await rate({ "x-address": "192.0.2.2" })],
        [200, 200, 429, 200],
      );
    });
  });
}

test("with the store down, writes and model calls are refused, and reads go on", async (t) => {
  const own = await connect(redis.url);
  const { post, shop, requests } = await startHandler(t, { store: redisStore(own, { prefix: "down:" }) });
  const card = await cardOf(post);
  own.destroy();
  const refused = [
    post("confirm", card),
    post("model", STEP),
    post("handoff", { transcript: [] }),
    post("lookup", { number: "A1", email: "ana@example.com" }),
  ];
  assert.deepEqual([await Promise.all(refused.map(status)), shop.writes, requests], [[500, 500, 500, 500], [], []]);
  assert.equal((await post.tool("get_order", { number: "A1" })).orders[0].status, "packed");
});

test("a Redis that may evict keys is not used", async (t) => {
  const own = await connect(redis.url);
  await own.configSet({ maxmemory: "1gb", "maxmemory-policy": "volatile-lru" });
  t.after(() => own.configSet({ maxmemory: "0", "maxmemory-policy": "noeviction" }).then(() => own.destroy()));
  const { post, eventsOf } = await startHandler(t, { store: redisStore(own) });
  assert.equal(await status(post("model", STEP)), 500);
  assert.match(eventsOf("failure")[0].cause.message, /maxmemory-policy to noeviction/);
});
