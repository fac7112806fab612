import { askModel, estimateTokens, pingModel } from "#wasm";
import { type ChunkStream, chunkStream } from "../chunks.js";
import { errorOf, refuseOthers } from "../errors.js";
import type { RunnableConfig } from "../graph/config.js";
import { validate } from "../graph/standard-schema.js";
import type { AIMessage, AIMessageChunk } from "../messages/classes.js";
import { type MessageLike, type PromptValue, toMessages } from "../messages/coerce.js";
import { toCount } from "../storage/names.js";
import { type Stored, thaw } from "../values/stored.js";
import { call, preload } from "../wasm.js";
import { addFetch, type Fetch, type Fetches, toLimit, toRequest } from "./crossing.js";
import { type Listener, ModelRequest } from "./request.js";
import { type Described, type JsonSchema, type Schema, toJsonSchema, toStandardSchema } from "./schemas.js";

export interface ChatModelOptions {
  /** `openai` by default, which most servers speak. */
  protocol?: "openai" | "anthropic";
  /** With its `/v1`. The default is the protocol's own provider. */
  baseUrl?: string;
  model: string;
  /** Anyone who can open the page can read a key that is in it. */
  apiKey?: string;
  fetch?: Fetch;
  /** 2 by default. */
  maxRetries?: number;
  /** How long the server may send nothing: two minutes by default. */
  silenceMs?: number;
  maxTokens?: number;
  temperature?: number;
  headers?: Record<string, string>;
  /** Fields to add to each request. `null` removes one. */
  body?: Record<string, unknown>;
}

/** A tool of ours or of LangChain's, or just a description of one. */
export interface Bindable {
  name: string;
  description?: string;
  schema?: Schema;
}

interface Bound {
  tools?: { name: string; description: string; parameters: JsonSchema }[];
  toolChoice?: string;
  fallbacks?: ChatModel[];
}

type Prompt = string | readonly MessageLike[] | PromptValue;

const OPTIONS = [
  "protocol",
  "baseUrl",
  "model",
  "apiKey",
  "fetch",
  "maxRetries",
  "silenceMs",
  "maxTokens",
  "temperature",
  "headers",
  "body",
];
const BASE_URLS = { openai: "https://api.openai.com/v1", anthropic: "https://api.anthropic.com/v1" };

export class ChatModel {
  // Private, so that the key shows in no log of the model.
  readonly #options: ChatModelOptions;
  #bound: Bound = {};

  constructor(options: ChatModelOptions) {
    refuseOthers(options, OPTIONS, "ChatModel");
    const { protocol = "openai", model, maxRetries, silenceMs, maxTokens } = options;
    if (!Object.hasOwn(BASE_URLS, protocol))
      throw errorOf("INVALID_ARGUMENT", 'protocol must be "openai" or "anthropic".');
    if (typeof model !== "string" || !model)
      throw errorOf("INVALID_ARGUMENT", "A ChatModel needs the name of a model.");
    toCount(maxTokens ?? 1, "maxTokens");
    this.#options = {
      ...options,
      protocol,
      baseUrl: options.baseUrl ?? BASE_URLS[protocol],
      maxRetries: toLimit(maxRetries, "maxRetries", 0),
      silenceMs: toLimit(silenceMs, "silenceMs", 1),
    };
    preload("whole");
  }

  /** @internal Without this, LangChain's `pipe` would take it for an empty map of steps. */
  get lc_runnable(): true {
    return true;
  }

  get model(): string {
    return this.#options.model;
  }

  #with(bound: Bound): ChatModel {
    const copy = new ChatModel(this.#options);
    copy.#bound = { ...this.#bound, ...bound };
    return copy;
  }

  /** @internal The description that `src/web/model.rs` reads. */
  describe(fetches: Fetches): object {
    const { fetch } = this.#options;
    const fallbacks = this.#bound.fallbacks?.map((fallback) => fallback.describe(fetches));
    return { ...this.#options, ...this.#bound, fetch: fetch && addFetch(fetches, fetch), fallbacks };
  }

  /** `tool_choice` is `auto`, `none`, `required` or a tool's name. */
  bindTools(tools: readonly Bindable[], options: { tool_choice?: string } = {}): ChatModel {
    refuseOthers(options, ["tool_choice"], "bindTools");
    const describe = ({ name, description = "", schema = { type: "object", properties: {} } }: Bindable) => {
      if (!/^[\w-]{1,64}$/.test(name ?? ""))
        throw errorOf("INVALID_ARGUMENT", `A tool's name has 1 to 64 letters, digits, "_" or "-". "${name}" does not.`);
      return { name, description, parameters: toJsonSchema(schema, `tool "${name}"`) };
    };
    return this.#with({ tools: tools.map(describe), toolChoice: options.tool_choice });
  }

  /** Asks these in turn, with this model's tools, if this one fails. If all fail, the error is this one's. */
  withFallbacks(given: readonly ChatModel[] | { fallbacks: readonly ChatModel[] }): ChatModel {
    const added = ("fallbacks" in given ? given.fallbacks : given).flatMap((model) => [
      model,
      ...(model.#bound.fallbacks ?? []),
    ]);
    return this.#with({ fallbacks: [...(this.#bound.fallbacks ?? []), ...added] });
  }

  withStructuredOutput<Given extends Schema>(
    schema: Given,
    options?: { name?: string; includeRaw?: false },
  ): Structured<Described<Given>>;
  withStructuredOutput<Given extends Schema>(
    schema: Given,
    options: { name?: string; includeRaw: true },
  ): Structured<{ raw: AIMessage; parsed: Described<Given> }>;
  withStructuredOutput(schema: Schema, options: { includeRaw?: boolean } = {}): Structured<unknown> {
    refuseOthers(options, ["name", "includeRaw"], "withStructuredOutput");
    const [described, checker] = [toJsonSchema(schema, "the output"), toStandardSchema(schema)];
    return {
      ...{ lc_runnable: true },
      invoke: async (prompt, config) => {
        const { reply, value } = await this.#ask(prompt, config, { schema: described });
        const parsed = await validate(checker, value, "output", "MODEL_INVALID_OUTPUT");
        return options.includeRaw ? { raw: reply, parsed } : parsed;
      },
    };
  }

  /** Given a node's runtime, the reply also streams into the graph's `messages` stream. */
  async invoke(prompt: Prompt, config?: RunnableConfig): Promise<AIMessage> {
    return (await this.#ask(prompt, config, {})).reply;
  }

  /** Chunks of text, then one with the tool calls and the usage. */
  async stream(prompt: Prompt, config?: RunnableConfig): Promise<ChunkStream<AIMessageChunk>> {
    return chunkStream((push, stopped) => this.#ask(prompt, config, { listener: { push, stopped } }));
  }

  /** Makes one tiny request. The error's code says what is wrong with the settings. */
  async ping(config?: RunnableConfig): Promise<void> {
    const fetches: Fetches = [];
    const model = JSON.stringify(this.describe(fetches));
    await new ModelRequest(config).send((_ticket, _onToken, stopper) => pingModel(model, fetches, stopper));
  }

  /** An estimate, made without the model's vocabulary. */
  estimateTokens(prompt: Prompt): Promise<number> {
    return call(async () => estimateTokens(toRequest(toMessages(prompt))));
  }

  async #ask(
    prompt: Prompt,
    config: RunnableConfig | undefined,
    { schema, listener }: { schema?: JsonSchema; listener?: Listener },
  ) {
    const [request, fetches] = [new ModelRequest(config, listener), [] as Fetches];
    const json = toRequest(toMessages(prompt), {
      model: this.describe(fetches),
      schema,
      isIrrevocable: Boolean(listener),
    });
    const answer = await request.send((ticket, onToken, stopper) => askModel(json, fetches, ticket, onToken, stopper));
    const { message, value } = JSON.parse(answer) as { message: Stored; value: unknown };
    const reply = thaw(message) as AIMessage;
    if (!schema) request.conclude(reply);
    return { reply, value };
  }
}

interface Structured<Output> {
  invoke(prompt: Prompt, config?: RunnableConfig): Promise<Output>;
}
