import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";

const PAGE = `<!doctype html><link rel="icon" href="data:,"><script type="module">
  import * as lib from "/dist/index.js";
  import * as helper from "/tests/conformance/helper.mjs";
  import * as graphs from "/tests/helpers/graphs.mjs";
  Object.assign(window, { lib, helper }, graphs);
</script>`;

/** Serves the package as it is built, and a page that has it as `lib`, on a free port. */
export function startSite(app = new Hono()) {
  const files = serveStatic({ root: fileURLToPath(new URL("../..", import.meta.url)) });
  app
    .get("/", (context) => context.html(PAGE))
    .get("/dist/*", files)
    .get("/tests/*", files);
  return new Promise((resolve) => {
    const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => {
      resolve({ url: `http://127.0.0.1:${port}`, stop: () => server.close().closeAllConnections() });
    });
  });
}
