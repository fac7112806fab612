// What a thread is waiting for: answers, a retry, or to be carried on.
import { Command, type StateSnapshot } from "../api/index.js";
import { html } from "../elements/dom.js";
import { failure } from "./format.js";
import { button, keyedList, note } from "./parts.js";
import { pauseForm } from "./pause-form.js";
import type { Status } from "./status.js";

/** A step may have hundreds of tasks. The rest come up as these are dealt with. */
const MOST_SHOWN = 10;

export type Resume = (input: Command<unknown, never, never> | null) => Promise<void>;

interface Card {
  key: string;
  make(): HTMLElement;
}

function cardsFor({ tasks, next }: StateSnapshot<object>, status: Status, resume: Resume): Card[] {
  const notice = (title: string, lines: string[], action: string): Card => ({
    key: JSON.stringify([title, lines]),
    make: () =>
      html(
        "div",
        { class: `card ${status}` },
        html("h3", {}, title),
        ...lines.map((line) => (status === "failed" ? html("pre", {}, line) : note(line))),
        html(
          "div",
          { class: "actions" },
          button(action, () => resume(null), { class: status === "running" ? "" : "primary" }),
        ),
      ),
  });
  if (next.length === 0 && status !== "failed") return [];

  const questions = tasks.flatMap(({ name, interrupts }) =>
    interrupts.map((interrupt) => ({
      key: interrupt.id,
      make: () => pauseForm(name, interrupt, (answer) => resume(new Command({ resume: { [interrupt.id]: answer } }))),
    })),
  );
  if (status === "running") return [notice("Running, or cut off", [], "Continue"), ...questions];
  const failed = tasks.filter(({ error }) => error);
  const names = [...new Set(failed.length > 0 ? failed.map(({ name }) => name) : next)].join(", ");
  const errors = [...new Set(failed.map(({ error }) => failure(error)))].slice(0, MOST_SHOWN);
  if (failed.length > 0) return [notice(`${names} failed`, errors, "Retry"), ...questions];
  if (status === "failed") return [notice("The run failed", ["No node threw. Retry to see why."], "Retry")];
  return questions.length > 0 ? questions : [notice(`Paused before ${names}`, [], "Continue")];
}

export class Attention {
  readonly node = html("div", { class: "attention" });
  readonly #resume: Resume;
  readonly #draw = keyedList<Card>(
    this.node,
    ({ key }) => key,
    ({ make }) => ({ node: make() }),
  );

  constructor(resume: Resume) {
    this.#resume = resume;
  }

  show(present: StateSnapshot<object>, status: Status): void {
    this.#draw(cardsFor(present, status, this.#resume).slice(0, MOST_SHOWN));
  }
}
