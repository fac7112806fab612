// A name can be longer than an index entry may be. So a log is found by a hash of its space and
// name, and only the start of the name is indexed.

const HEAD = "incarnation, next_row, first_row, updated, summary";
const start = (name: string) => `substring(${name} FOR 256)`;
/** Every statement's first parameter is the space. */
const keyOf = (name: string) => `sha256(convert_to($1::text || ':', 'UTF8') || ${name})`;

/**
 * Applies a batch of writes, and returns the places of those that were refused. Each array has an item
 * for each write, except `data`, which has the rows of them all. As a function, it is planned once
 * for a connection, without the named statements that a pooler may not support.
 */
const writeFunction = (name: string, heads: string, rows: string) => `
  CREATE OR REPLACE FUNCTION ${name}(
    in_space text, data bytea[], logs bytea[], old_incarnations bigint[], old_nexts bigint[],
    incarnations bigint[], nexts bigint[], firsts bigint[], times bigint[], summaries bytea[], lows int[], highs int[]
  ) RETURNS SETOF bigint LANGUAGE plpgsql
  -- A plan made while the tables were small would go on scanning them.
  SET enable_seqscan = off AS $$
  DECLARE
    w record;
  BEGIN
    -- Every process locks heads in the order of their names, so two batches cannot deadlock.
    FOR w IN
      SELECT *, ${keyOf("log")} AS key
      FROM unnest(logs, old_incarnations, old_nexts, incarnations, nexts, firsts, times, summaries, lows, highs)
        WITH ORDINALITY AS writes(log, old_incarnation, old_next, ${HEAD}, low, high, place)
      ORDER BY log, place
    LOOP
      IF w.incarnation IS NULL AND w.old_incarnation IS NULL THEN
        PERFORM WHERE NOT EXISTS (SELECT FROM ${heads} WHERE key = w.key);
      ELSIF w.incarnation IS NULL THEN
        DELETE FROM ${heads} WHERE key = w.key AND incarnation = w.old_incarnation AND next_row = w.old_next;
      ELSIF w.old_incarnation IS NULL THEN
        INSERT INTO ${heads} VALUES (w.key, in_space, w.log, w.incarnation, w.next_row, w.first_row, w.updated, w.summary)
          ON CONFLICT DO NOTHING;
      ELSE
        UPDATE ${heads} SET (${HEAD}) = (w.incarnation, w.next_row, w.first_row, w.updated, w.summary)
          WHERE key = w.key AND incarnation = w.old_incarnation AND next_row = w.old_next;
      END IF;
      IF NOT FOUND THEN
        RETURN NEXT w.place;
      ELSIF w.incarnation IS NULL THEN
        DELETE FROM ${rows} WHERE key = w.key AND w.old_incarnation IS NOT NULL;
      ELSE
        IF w.first_row > 0 THEN DELETE FROM ${rows} WHERE key = w.key AND number < w.first_row; END IF;
        FOR i IN w.low .. w.high LOOP
          INSERT INTO ${rows} VALUES (w.key, w.next_row - 1 - (w.high - i), data[i]);
        END LOOP;
      END IF;
    END LOOP;
  END $$;`;

export function statementsFor(schema: string) {
  const named = (name: string) => `"${schema}".threadkeep_${name}`;
  const [heads, rows, write] = [named("heads"), named("rows"), named("write")];
  return {
    // Asking first lets a role that may create nothing use what another has created.
    inspect: `SELECT to_regnamespace('"${schema}"') IS NOT NULL,
      num_nulls(to_regclass('${heads}'), to_regclass('${rows}'), to_regproc('${write}')) = 0`,

    // Statements that are sent together are one transaction. IF NOT EXISTS alone is not safe in a race.
    create: (hasSchema: boolean) => `
      SELECT pg_advisory_xact_lock(hashtext('threadkeep'));
      ${hasSchema ? "" : `CREATE SCHEMA IF NOT EXISTS "${schema}";`}
      CREATE TABLE IF NOT EXISTS ${heads} (
        key bytea PRIMARY KEY,
        space text NOT NULL,
        log bytea NOT NULL,
        incarnation bigint NOT NULL,
        next_row bigint NOT NULL,
        first_row bigint NOT NULL,
        updated bigint NOT NULL,
        summary bytea NOT NULL
      );
      CREATE TABLE IF NOT EXISTS ${rows} (key bytea, number bigint, data bytea NOT NULL, PRIMARY KEY (key, number));
      DO $$ BEGIN
        -- CREATE INDEX locks its table even if the index exists, and could deadlock with a writer.
        IF to_regclass('${named("recent")}') IS NULL THEN
          CREATE INDEX threadkeep_recent ON ${heads} (space, updated);
          CREATE INDEX threadkeep_names ON ${heads} (space, (${start("log")}));
        END IF;
      END $$;
      ${writeFunction(write, heads, rows)}`,

    heads: `SELECT log, ${HEAD} FROM ${heads}
      WHERE key = ANY(ARRAY(SELECT ${keyOf("name")} FROM unnest($2::bytea[]) AS name))`,
    rows: `SELECT data FROM ${rows} WHERE key = ${keyOf("$2::bytea")} AND number >= $3 AND number < $4 ORDER BY number`,
    prefixed: `SELECT log, ${HEAD} FROM ${heads} WHERE space = $1 AND log >= $2 AND log < $3
      AND ${start("log")} BETWEEN ${start("$2::bytea")} AND ${start("$3::bytea")}`,
    recent: `SELECT log, ${HEAD} FROM ${heads} WHERE space = $1 AND updated <= $2 AND (updated < $2 OR log < $3)
      ORDER BY updated DESC, log DESC LIMIT $4`,

    write: `SELECT ${write}($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
  };
}
