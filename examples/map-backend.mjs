// The smallest whole back end: `new BackendSaver(new MapBackend())`. See docs/databases.md.

const falling = (a, b) => b.updated - a.updated || Buffer.compare(Buffer.from(b.log), Buffer.from(a.log));
const cursorOf = ({ log, head }) => ({ log, updated: head.updated });

export class MapBackend {
  /** By name, `{ log, head, rows }`, with the rows from `head.first` on. */
  #logs = new Map();

  async head(log) {
    return this.#logs.get(log)?.head;
  }

  async read(log, start, end) {
    const { head, rows = [] } = this.#logs.get(log) ?? {};
    return rows.filter((_, index) => head.first + index >= start && head.first + index < end);
  }

  async write({ log, expect, rows, head }) {
    const old = this.#logs.get(log);
    if (old?.head.end.incarnation !== expect?.incarnation || old?.head.end.row !== expect?.row) return false;
    const kept = old && head ? old.rows.slice(head.first - old.head.first) : [];
    if (head) this.#logs.set(log, { log, head, rows: [...kept, ...rows] });
    else this.#logs.delete(log);
    return true;
  }

  async list({ prefix, before, limit }) {
    const entries = [...this.#logs.values()].map(({ log, head }) => ({ log, head }));
    if (prefix !== undefined) return entries.filter(({ log }) => log.startsWith(prefix));
    return entries
      .filter((entry) => !before || falling(before, cursorOf(entry)) < 0)
      .sort((a, b) => falling(cursorOf(a), cursorOf(b)))
      .slice(0, limit);
  }
}
