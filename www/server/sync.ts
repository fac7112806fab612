// What a signed-in page may do with its customer's synced conversations. Records are never read here.
import * as v from "valibot";
import type { Backend, LogHead } from "../api/storage/backend.js";
import { Refused } from "./events.js";
import { append, bury, buryAll, isMarker, prefixOf, summaryOf } from "./synced.js";
import type { Visit } from "./visit.js";

/** Markers count too. */
const MAX_LOGS = 2000;
const PULL_BYTES = 512 * 1024;
/** What a row costs beside its bytes, so that tiny ones are bounded too. */
const ROW_COST = 200;

const Row = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 31));
const Request = v.variant("do", [
  v.object({ do: v.picklist(["list", "delete"]) }),
  v.object({ do: v.literal("forget"), ageMs: v.optional(v.pipe(v.number(), v.minValue(0)), 0) }),
  v.object({ do: v.literal("pull"), row: Row }),
  v.object({
    do: v.literal("push"),
    row: Row,
    version: v.nullish(v.number()),
    record: v.pipe(v.string(), v.nonEmpty()),
  }),
]);

const describe = (head: LogHead | undefined) =>
  head
    ? { version: head.end.incarnation, rows: head.end.row, updated: head.updated, isDeleted: isMarker(head) }
    : { rows: 0 };

/** As many as fill a pull, if they are of the log's usual size. */
const rowsInPull = (head: LogHead) =>
  isMarker(head) ? 0 : Math.ceil(PULL_BYTES / (summaryOf(head).bytes / head.end.row + ROW_COST));

/** Makes room for one more log by dropping the oldest marker, and refuses what is past the customer's limits. */
async function checkRoom({ visitor, limits }: Visit, backend: Backend, log: string, bytes: number): Promise<void> {
  const logs = await backend.list({ prefix: prefixOf(visitor) });
  const live = logs.filter(({ head }) => !isMarker(head));
  const used = live.reduce((sum, { head }) => sum + summaryOf(head).bytes + head.end.row * ROW_COST, 0);
  const full = new Refused(413, "sync_full", "This customer has synced as much as is allowed.");
  if (bytes > 0 && used + bytes + ROW_COST > limits.syncedBytes) throw full;
  if (logs.length < MAX_LOGS || logs.some((each) => each.log === log)) return;
  const [oldest] = logs.filter(({ head }) => isMarker(head)).sort((a, b) => a.head.updated - b.head.updated);
  if (!oldest) throw full;
  await backend.write({ log: oldest.log, expect: oldest.head.end, rows: [], head: undefined });
}

export async function sync(visit: Visit, sent: unknown): Promise<object> {
  const backend = visit.customer && visit.options.saver?.backend;
  if (!backend) throw new Refused(404, "not_offered", "There is no sync for this visitor.");
  const request = v.parse(Request, sent);
  const prefix = prefixOf(visit.visitor);
  const log = prefix + visit.conversation;

  switch (request.do) {
    case "list": {
      const logs = (await backend.list({ prefix })).sort((a, b) => b.head.updated - a.head.updated);
      return { conversations: logs.map((each) => ({ id: each.log.slice(prefix.length), ...describe(each.head) })) };
    }
    case "pull": {
      const head = await backend.head(log);
      const rows = head ? await backend.read(log, request.row, request.row + rowsInPull(head)) : [];
      let bytes = 0;
      const fitting = rows.filter((row, place) => {
        bytes += row.length;
        return place === 0 || bytes <= PULL_BYTES;
      });
      return { ...describe(head), records: fitting.map((row) => new TextDecoder().decode(row)) };
    }
    case "push": {
      const [head, row] = [await backend.head(log), new TextEncoder().encode(request.record)];
      const fits = head
        ? !isMarker(head) && head.end.row === request.row && head.end.incarnation === request.version
        : request.row === 0;
      if (fits) await checkRoom(visit, backend, log, row.length);
      const isAccepted = fits && (await append(backend, log, head, row));
      return { ...describe(await backend.head(log)), isAccepted };
    }
    case "delete":
      await checkRoom(visit, backend, log, 0);
      await bury(backend, log);
      return {};
    case "forget":
      await buryAll(backend, visit.visitor, request.ageMs);
      return {};
  }
}
