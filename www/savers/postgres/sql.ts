// A name can be longer than an index entry may be. So a log is found by a hash of its space and
// name, and only the start of the name is indexed.

const HEAD = "incarnation, next_row, first_row, updated, summary";
const start = (name: string) => `substring(${name} FOR 256)`;
/** Every statement's first parameter is the space. */
const keyOf = (name: string) => `sha256(convert_to($1::text || ':', 'UTF8') || ${name})`;

export function statementsFor(schema: string) {
  const [heads, rows, write] = ["heads", "rows", "write"].map((name) => `"${schema}".threadkeep_${name}`);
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
        IF to_regclass('"${schema}".threadkeep_recent') IS NULL THEN
          CREATE INDEX threadkeep_recent ON ${heads} (space, updated);
          CREATE INDEX threadkeep_names ON ${heads} (space, (${start("log")}));
        END IF;
      END $$;
      CREATE OR REPLACE FUNCTION ${write}(
        _space text, _key bytea, _log bytea, expected_incarnation bigint, expected_row bigint,
        _incarnation bigint, _next bigint, _first bigint, _updated bigint, _summary bytea, _rows bytea[]
      ) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN
        IF _incarnation IS NULL THEN
          IF expected_incarnation IS NULL THEN RETURN NOT EXISTS (SELECT FROM ${heads} WHERE key = _key); END IF;
          DELETE FROM ${heads} WHERE key = _key AND incarnation = expected_incarnation AND next_row = expected_row;
          IF NOT FOUND THEN RETURN false; END IF;
          DELETE FROM ${rows} WHERE key = _key;
          RETURN true;
        ELSIF expected_incarnation IS NULL THEN
          INSERT INTO ${heads} VALUES (_key, _space, _log, _incarnation, _next, _first, _updated, _summary)
            ON CONFLICT DO NOTHING;
        ELSE
          UPDATE ${heads} SET (${HEAD}) = (_incarnation, _next, _first, _updated, _summary)
            WHERE key = _key AND incarnation = expected_incarnation AND next_row = expected_row;
        END IF;
        IF NOT FOUND THEN RETURN false; END IF;
        IF _first > 0 THEN DELETE FROM ${rows} WHERE key = _key AND number < _first; END IF;
        FOR place IN 1 .. cardinality(_rows) LOOP
          INSERT INTO ${rows} VALUES (_key, _next - cardinality(_rows) + place - 1, _rows[place]);
        END LOOP;
        RETURN true;
      END $$;`,

    heads: `SELECT log, ${HEAD} FROM ${heads}
      WHERE key = ANY(ARRAY(SELECT ${keyOf("name")} FROM unnest($2::bytea[]) AS name))`,
    rows: `SELECT data FROM ${rows} WHERE key = ${keyOf("$2::bytea")} AND number >= $3 AND number < $4 ORDER BY number`,
    prefixed: `SELECT log, ${HEAD} FROM ${heads} WHERE space = $1 AND log >= $2 AND log < $3
      AND ${start("log")} BETWEEN ${start("$2::bytea")} AND ${start("$3::bytea")}`,
    recent: `SELECT log, ${HEAD} FROM ${heads} WHERE space = $1 AND updated <= $2 AND (updated < $2 OR log < $3)
      ORDER BY updated DESC, log DESC LIMIT $4`,

    // Each array has an item for each write, except $2, which has the rows of them all. Every process
    // locks heads in the order of their names, so two batches cannot deadlock.
    write: `SELECT place, ${write}($1, ${keyOf("log")}, log, expected_incarnation, expected_row, ${HEAD}, ($2::bytea[])[low:high])
      FROM unnest(
        $3::bytea[], $4::bigint[], $5::bigint[],
        $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[], $10::bytea[], $11::int[], $12::int[]
      ) WITH ORDINALITY AS writes(log, expected_incarnation, expected_row, ${HEAD}, low, high, place)
      ORDER BY log, place`,
  };
}
