// The widget and its handler in Express. Run `npx threadkeep copy public/threadkeep` first, and set
// LLM_BASE_URL, LLM_API_KEY, LLM_MODEL and SUPPORT_SECRET (32 random characters or more).
import { getRequestListener } from "@hono/node-server";
import express from "express";
import { createHandler } from "threadkeep/server";

const { LLM_BASE_URL, LLM_API_KEY, LLM_MODEL, SUPPORT_SECRET, PORT = 3000 } = process.env;

const support = createHandler({
  shop: { articles: () => [{ title: "Returns", text: "Return anything within 30 days." }] },
  model: { baseUrl: LLM_BASE_URL, apiKey: LLM_API_KEY, main: LLM_MODEL },
  store: "memory",
  secret: SUPPORT_SECRET,
  dailyTokens: 2_000_000,
  // `incoming` is Express's request, so this follows its "trust proxy" setting.
  clientAddress: (_request, { incoming }) => incoming.ip,
});

const PAGE = `<!doctype html><html lang="en"><title>Shop</title>
<script type="module" src="/threadkeep/widget.js"></script>
<threadkeep-chat endpoint="/support"></threadkeep-chat>`;

const server = express()
  // The handler reads the body itself, so it goes before any body parser.
  .all("/support", getRequestListener(support))
  .use(express.static("public"))
  .get("/", (_request, response) => response.send(PAGE))
  .listen(PORT, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
