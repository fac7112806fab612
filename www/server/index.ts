export { createHandler } from "./handler.js";
export type { HandlerEvent, HandlerOptions, ModelOptions } from "./options.js";
export type { Context, Customer, Money, Order, Product, Shop } from "./shop.js";
