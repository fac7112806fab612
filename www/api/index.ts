import { Command as CommandClass } from "./graph/commands.js";

export { type AgentOptions, type AgentState, createAgent } from "./agents/agent.js";
export {
  type Approval,
  type ApprovalRequest,
  type Tool,
  type ToolOptions,
  type ToolRuntime,
  tool,
} from "./agents/tool.js";
export { ToolNode, toolsCondition } from "./agents/tool-node.js";
export type { ChunkStream } from "./chunks.js";
export {
  EmptyInputError,
  GraphBubbleUp,
  GraphInterrupt,
  GraphRecursionError,
  GraphValueError,
  InvalidUpdateError,
  isGraphBubbleUp,
  isGraphInterrupt,
  ModelError,
  StorageError,
  ThreadkeepError,
  ThreadkeepError as BaseLangGraphError,
  UnreachableNodeError,
} from "./errors.js";
export { StateGraph } from "./graph/builder.js";
export {
  END,
  INTERRUPT,
  type Interrupt,
  isCommand,
  isInterrupted,
  isParentCommand,
  Overwrite,
  ParentCommand,
  Send,
  START,
} from "./graph/commands.js";
export { CompiledStateGraph, type Drawing } from "./graph/compiled.js";
export type {
  Durability,
  LangGraphRunnableConfig,
  RunnableConfig,
  RunOptions,
  Runtime,
  StreamMode,
} from "./graph/config.js";
export { getConfig, getCurrentTaskInput, getStore, getWriter, interrupt, writer } from "./graph/context.js";
export type { CompileOptions } from "./graph/engine.js";
export type { ConditionalEdgeRouter, GraphNode, NodeOptions } from "./graph/node-types.js";
export type { RetryPolicy } from "./graph/program.js";
export type {
  CheckpointConfig,
  CheckpointMetadata,
  HistoryOptions,
  StateSnapshot,
  TaskSnapshot,
} from "./graph/snapshots.js";
export { isStandardSchema, type StandardSchema } from "./graph/standard-schema.js";
export {
  Annotation,
  type AnnotationRoot,
  type Field,
  MessagesAnnotation,
  MessagesValue,
  ReducedValue,
  StateSchema,
} from "./graph/state.js";
export {
  AIMessage,
  AIMessageChunk,
  BaseMessage,
  HumanMessage,
  type MessageContent,
  RemoveMessage,
  SystemMessage,
  type ToolCall,
  ToolMessage,
  type UsageMetadata,
} from "./messages/classes.js";
export type { MessageLike, MessageLike as BaseMessageLike } from "./messages/coerce.js";
export {
  addMessages,
  addMessages as messagesStateReducer,
  type Messages,
  REMOVE_ALL_MESSAGES,
} from "./messages/reducer.js";
export { type TrimOptions, trimMessages } from "./messages/trim.js";
export { ChatModel, type ChatModelOptions } from "./models/chat-model.js";
export { type Prices, type Totals, totalUsage, type Usage } from "./models/usage.js";
export type { Backend, LogEntry, LogHead, LogListing, LogPosition, LogWrite } from "./storage/backend.js";
export { BackendSaver, IndexedDBSaver, MemorySaver, type Retention, Saver, type ThreadInfo } from "./storage/savers.js";
export { BackendStore, BaseStore, IndexedDBStore, InMemoryStore, type Item } from "./storage/stores.js";
export { ready, type WasmSource } from "./wasm.js";

/** As a type with no arguments it stands for every command, while `new Command` infers what it is given. */
export type Command<Resume = unknown, Update = Record<string, unknown>, Node extends string = string> = CommandClass<
  Resume,
  Update,
  Node
>;
export const Command = CommandClass;
