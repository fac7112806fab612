import { MessagesAnnotation, START, StateGraph } from "threadkeep";
import "threadkeep/react";

const graph = new StateGraph(MessagesAnnotation)
  .addNode("reply", () => ({}))
  .addEdge(START, "reply")
  .compile();

export const right = [
  <threadkeep-chat key="a" id="chat" inline theme="dark" token={async () => "token"} suggestions={["Hi"]} />,
  <threadkeep-chat key="b" onthreadkeep-unread={({ detail }) => detail.count.toFixed()} />,
  <threadkeep-inspector key="c" for="chat" />,
  <threadkeep-inspector key="d" graph={graph} threadId="42" />,
];

// @ts-expect-error
export const theme = <threadkeep-chat theme="blue" />;
// @ts-expect-error
export const misspelt = <threadkeep-chat endpont="/support" />;
// @ts-expect-error
export const detail = <threadkeep-chat onthreadkeep-unread={({ detail }) => detail.text} />;
// @ts-expect-error
export const notAGraph = <threadkeep-inspector graph="support" />;
