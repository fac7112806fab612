export type { HandlerEvent } from "./events.js";
export { createHandler } from "./handler.js";
export type { HandlerOptions, Limits, ModelOptions } from "./options.js";
export { type RedisClient, redisStore } from "./redis-store.js";
export type * from "./shop.js";
export type { HandlerStore } from "./store.js";
export { type SyncedConversation, SyncedConversations, type SyncSaver } from "./synced.js";
