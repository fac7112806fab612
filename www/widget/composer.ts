import { maskCards } from "#wasm";
import { html } from "../elements/dom.js";
import { icon, iconButton } from "./buttons.js";
import { ICONS } from "./icons.js";
import type { Session } from "./session.js";
import type { Strings } from "./strings/en.js";

/** What Safari reports for the Enter that confirms a composition. */
const COMPOSING_KEY_CODE = 229;
const SHORTEST_CARD = 13;

export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === COMPOSING_KEY_CODE;

interface Owner {
  visitor: string | undefined;
  erasures: number;
}

/** The box in which the shopper writes, and its draft. */
export class Composer {
  readonly #input = html("textarea", { rows: "1", dir: "auto", enterkeyhint: "send", part: "input" });
  readonly #send = html("button", { class: "icon send", part: "send" }, icon(ICONS.send));
  readonly #stop: HTMLButtonElement;
  readonly element: HTMLFormElement;
  /** Sent, but not yet saved. They count as part of the draft until they are. */
  readonly #sending: string[] = [];
  #owner: Owner = { visitor: undefined, erasures: 0 };
  /** The draft while its owner is in doubt, in case storage has not kept it. */
  #putAside: (Owner & { text: string }) | undefined;

  constructor(
    readonly session: () => Session,
    readonly send: (text: string) => Promise<void>,
    stop: () => void,
  ) {
    this.#stop = iconButton("", ICONS.stop, () => {
      stop();
      this.focus();
    });
    this.#stop.classList.add("stop");
    this.element = html("form", { class: "composer", part: "composer" }, this.#input, this.#stop, this.#send);
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.#submit();
    });
    this.#input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
      event.preventDefault();
      void this.#submit();
    });
    this.#input.addEventListener("input", () => this.#changed());
  }

  relabel(words: Strings): void {
    this.#input.placeholder = words.placeholder;
    const labels = [
      [this.#input, words.message],
      [this.#send, words.send],
      [this.#stop, words.stop],
    ] as const;
    for (const [control, label] of labels) control.setAttribute("aria-label", label);
    this.#stop.title = words.stop;
  }

  show(canStop: boolean): void {
    const { visitor, erasures, kept, draftKey } = this.session();
    if (!canStop && this.#stop.matches(":focus")) this.focus();
    this.#stop.hidden = !canStop;
    const was = this.#owner;
    if (was.visitor === visitor && was.erasures === erasures) return;
    this.#owner = { visitor, erasures };
    if (was.visitor !== undefined) this.#putAside = { ...was, text: this.#input.value };
    const aside =
      this.#putAside?.visitor === visitor && this.#putAside?.erasures === erasures ? this.#putAside.text : undefined;
    // What was typed while no one was known belongs to whoever is there now.
    const typed = was.visitor === undefined ? this.#input.value : "";
    const draft = visitor === undefined ? "" : (aside ?? kept?.get<string>(draftKey));
    if (!typed || (draft && draft !== typed)) this.#input.value = [draft, typed].filter(Boolean).join("\n");
    this.#fit();
    if (typed || this.#sending.length > 0) this.#changed();
  }

  focus(): void {
    this.#input.focus({ preventScroll: true });
    this.#fit();
  }

  prefill(text: string): void {
    this.#input.value = text;
    this.#changed();
  }

  #fit(): void {
    const { style } = this.#input;
    style.height = "";
    if (this.#input.value && this.#input.scrollHeight) style.height = `${this.#input.scrollHeight}px`;
  }

  #changed(): void {
    this.#fit();
    const { kept, desk, visitor, draftKey } = this.session();
    if (visitor === undefined || visitor !== this.#owner.visitor) return;
    const draft = [...this.#sending, this.#input.value].filter(Boolean).join("\n");
    // Until the wasm is there to find card numbers, whatever could be one is not saved.
    if (desk) kept?.set(draftKey, maskCards(draft));
    else if ((draft.match(/\p{Nd}/gu)?.length ?? 0) < SHORTEST_CARD) kept?.set(draftKey, draft);
  }

  async #submit(): Promise<void> {
    const [text, { visitor }] = [this.#input.value, this.#owner];
    if (!text.trim()) return;
    this.#sending.push(text);
    this.prefill("");
    const isSaved = await this.send(text).then(
      () => true,
      () => false,
    );
    this.#sending.splice(this.#sending.indexOf(text), 1);
    // A text that failed is not handed to the next visitor.
    const isAnother = visitor !== undefined && this.#owner.visitor !== undefined && visitor !== this.#owner.visitor;

    // What could not be saved goes back to where it was typed.
    if (!isSaved && !isAnother) this.#input.value = [text, this.#input.value].filter(Boolean).join("\n");
    this.#changed();
  }
}
