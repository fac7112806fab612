// The elements in React's JSX. Only this entry needs @types/react, so it is shipped as it is written.
import type { DetailedHTMLProps, HTMLAttributes } from "react";
import type { ThreadkeepInspector } from "./inspector/index.js";
import type { ChatEventMap, ChatProperties, ThreadkeepChat } from "./widget/index.js";

type Props<Element, Own> = DetailedHTMLProps<HTMLAttributes<Element>, Element> & Partial<Own>;

/** React listens for the event that follows `on`, exactly as it is spelt. */
type Listeners = { [Name in keyof ChatEventMap as `on${Name}`]: (event: ChatEventMap[Name]) => void };

export type ChatProps = Props<ThreadkeepChat, ChatProperties & Listeners & { inline: boolean }>;

export type InspectorProps = Props<
  ThreadkeepInspector,
  Pick<ThreadkeepInspector, "graph" | "chat" | "prices" | "threadId"> & { for: string }
>;

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "threadkeep-chat": ChatProps;
      "threadkeep-inspector": InspectorProps;
    }
  }
}
