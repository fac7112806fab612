// A saver's or store's database as plain data: each object store is a list of keys and values. This runs in a page.

export const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

export const parseFixture = (text) =>
  JSON.parse(text, (_, value) =>
    value?.base64 ? Uint8Array.from(atob(value.base64), (char) => char.charCodeAt(0)) : value,
  );

export async function dumpDatabase(name) {
  const database = await result(indexedDB.open(name));
  const transaction = database.transaction(database.objectStoreNames);
  const dump = async (name) => {
    const store = transaction.objectStore(name);
    const [keys, values] = await Promise.all([result(store.getAllKeys()), result(store.getAll())]);
    return [name, keys.map((key, place) => [key, values[place]])];
  };
  database.close();
  return Object.fromEntries(await Promise.all([...transaction.objectStoreNames].map(dump)));
}

export async function untilFiled(name) {
  while ((await dumpDatabase(name)).inbox.length > 1);
}

export async function restoreDatabase(name, version, stores) {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const [store, entries] of Object.entries(stores)) {
      const made = request.result.createObjectStore(store, { autoIncrement: store === "inbox" });
      if (store === "heads") made.createIndex("byUpdate", ["updated", "log"]);
      for (const [key, value] of entries) made.put(value, key);
    }
  };
  (await result(request)).close();
}

/** No timer fires until the function that this returns is called, so the inbox is not filed unasked. */
export function holdTimers() {
  const [held, { setTimeout }] = [[], globalThis];
  globalThis.setTimeout = (...parts) => -held.push(parts);
  return () => {
    globalThis.setTimeout = setTimeout;
    for (const parts of held) setTimeout(...parts);
  };
}
