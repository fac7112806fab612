// The line to the browser's other tabs that have a chat with the same endpoint.

export type Gossip = { isSignedOut: true } | { visitor: string; isForgotten?: true; gossip?: object };

export interface TabsListener {
  heard(gossip: Gossip): void;
  /** The page is going, perhaps into the back/forward cache. */
  left(): void;
  /** It is back, and has heard nothing meanwhile. */
  returned(): void;
}

export class Tabs {
  #channel: BroadcastChannel | undefined;

  constructor(endpoint: string, listener: TabsListener, signal: AbortSignal) {
    const listen = () => {
      this.#channel = new BroadcastChannel(`threadkeep:chat:${endpoint}`);
      this.#channel.onmessage = ({ data }: MessageEvent<Gossip>) => listener.heard(data);
    };
    const stop = () => {
      this.#channel?.close();
      this.#channel = undefined;
    };
    // A message to a page in the back/forward cache would evict it.
    addEventListener("pagehide", () => [stop(), listener.left()], { signal });
    addEventListener("pageshow", () => this.#channel ?? [listen(), listener.returned()], { signal });
    signal.addEventListener("abort", stop);
    listen();
  }

  tell(gossip: Gossip): void {
    this.#channel?.postMessage(gossip);
  }
}
