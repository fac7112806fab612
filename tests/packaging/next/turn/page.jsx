"use client";
import { useState } from "react";
import { IndexedDBSaver } from "threadkeep";
import "threadkeep/inspector";
import { turn } from "../../turn.js";

// The server runs this too, as it renders the page.
const saver = new IndexedDBSaver({ name: "app" });

export default function Turn() {
  const [thread, setThread] = useState("");
  const run = () => turn(new URLSearchParams(location.search).get("model"), "page", saver);
  return (
    <>
      <button type="button" onClick={async () => setThread(await run().catch(String))}>
        page
      </button>
      <output id="page">{thread}</output>
    </>
  );
}
