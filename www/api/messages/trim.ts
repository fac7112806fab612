import { trimMessages as trim } from "#wasm";
import { errorOf, refuseOthers } from "../errors.js";
import { call } from "../wasm.js";
import type { BaseMessage, MessageType } from "./classes.js";
import { type MessageLike, toMessages } from "./coerce.js";

type Kind = MessageType | (new (fields: never) => BaseMessage);

export interface TrimOptions {
  maxTokens: number;
  /** A function, or a ChatModel for its estimate. */
  tokenCounter:
    | ((messages: BaseMessage[]) => number | Promise<number>)
    | { estimateTokens(messages: BaseMessage[]): Promise<number> };
  /** Which end to keep: `last` by default. */
  strategy?: "first" | "last";
  includeSystem?: boolean;
  startOn?: Kind | Kind[];
  endOn?: Kind | Kind[];
  allowPartial?: false;
}

const typesOf = (kinds: Kind | Kind[] = []) =>
  [kinds].flat().map((kind) => (typeof kind === "string" ? kind : new kind({} as never).type));

/** The messages that fit. With options alone, it gives a trimmer to `invoke`. */
export function trimMessages(messages: readonly MessageLike[], options: TrimOptions): Promise<BaseMessage[]>;
export function trimMessages(options: TrimOptions): {
  invoke(messages: readonly MessageLike[]): Promise<BaseMessage[]>;
};
export function trimMessages(first: readonly MessageLike[] | TrimOptions, options?: TrimOptions): unknown {
  return options
    ? trimmed(first as MessageLike[], options)
    : { invoke: (messages: MessageLike[]) => trimmed(messages, first as TrimOptions) };
}

async function trimmed(
  given: readonly MessageLike[],
  { allowPartial, ...options }: TrimOptions,
): Promise<BaseMessage[]> {
  refuseOthers(
    { ...options, allowPartial: allowPartial || undefined },
    ["maxTokens", "tokenCounter", "strategy", "includeSystem", "startOn", "endOn"],
    "trimMessages",
  );
  const { maxTokens, tokenCounter, strategy, includeSystem, startOn, endOn } = options;
  const keepsFirst = strategy === "first";
  if (typeof maxTokens !== "number" || Number.isNaN(maxTokens))
    throw errorOf("INVALID_ARGUMENT", "maxTokens must be a number.");
  if (keepsFirst && (startOn || includeSystem))
    throw errorOf("INVALID_ARGUMENT", 'startOn and includeSystem go with the strategy "last".');
  const messages = toMessages(given);
  const select = (places: number[]) => places.map((place) => messages[place] as BaseMessage);
  const count = async (places: number[]) =>
    typeof tokenCounter === "function" ? tokenCounter(select(places)) : tokenCounter.estimateTokens(select(places));
  const request = {
    types: messages.map(({ type }) => type),
    maxTokens,
    keepsFirst,
    includeSystem: Boolean(includeSystem),
    startOn: typesOf(startOn),
    endOn: typesOf(endOn),
  };
  return select(await call(() => trim(request, count)));
}
