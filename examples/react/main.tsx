// The widget in a React 19 page that renders again and again. Serve it with Vite, with the handler at /support.
import { useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import "threadkeep/react";
import "threadkeep/widget";

function Shop() {
  const chat = useRef<HTMLElementTagNameMap["threadkeep-chat"]>(null);
  const [mugs, setMugs] = useState(0);
  const [lastSaid, setLastSaid] = useState("");
  return (
    <main>
      <button type="button" onClick={() => setMugs(mugs + 1)}>
        Add a mug
      </button>
      <button type="button" onClick={() => chat.current?.send("Can I return a mug?")}>
        Ask about returns
      </button>
      <p>Mugs in the basket: {mugs}</p>
      <p>Last said: {lastSaid}</p>
      <threadkeep-chat
        ref={chat}
        endpoint="/support"
        context={{ mugsInBasket: mugs }}
        onthreadkeep-message={({ detail }) => setLastSaid(detail.text)}
      />
    </main>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<Shop />);
