// One step of the timeline.
import { START, type TaskSnapshot, ToolMessage } from "../api/index.js";
import { type Child, fill, html } from "../elements/dom.js";
import type { FieldChanges } from "./changes.js";
import { clip, count, duration, failure, spending } from "./format.js";
import { type Row, span } from "./parts.js";
import { badge, type Status, stoppedBy } from "./status.js";
import { type StepActions, stepDetails } from "./step-details.js";
import type { Step } from "./steps.js";
import { gist } from "./value-tree.js";

export interface ShownStep extends Step {
  /** For the step that the thread stands at. */
  status?: Status;
}

function titleOf(tasks: TaskSnapshot[]): string {
  const times = new Map<string, number>();
  for (const { name } of tasks) times.set(name, (times.get(name) ?? 0) + 1);
  const names = [...times].map(([name, n]) => `${name === START ? "Input" : name}${n > 1 ? ` ×${count(n)}` : ""}`);
  return names.join(", ") || "End";
}

function marksOf({ status, tasks, outcome, source, branchedFrom, messages }: ShownStep): Child[] {
  const stop = stoppedBy(tasks);
  const standing = status ?? (outcome ? undefined : stop);
  const tags = [
    branchedFrom !== undefined ? `fork of ${branchedFrom}` : source === "fork" && "fork",
    source === "update" && "edited",
    outcome && stop && { failed: "retried", paused: "answered" }[stop],
    !outcome && !standing && tasks.length > 0 && "not run",
    tasks.some(({ state }) => state) && "subgraph",
    messages.some((message) => ToolMessage.isInstance(message) && message.status === "error") && "tool error",
  ];
  return [standing && badge(standing), ...tags.map((tag) => tag && span("badge", tag))];
}

function chip({ field, counts: { added, removed }, first }: FieldChanges): HTMLElement {
  const sizes = [added > 0 && ` +${count(added)}`, removed > 0 && ` −${count(removed)}`];
  return span("chip", field, ...(first[0]?.path.startsWith(`${field}[`) ? sizes : []));
}

function summaryOf(step: ShownStep): Child[] {
  const { tasks, outcome, usage } = step;
  const [error, message] = [tasks.find((task) => task.error)?.error, step.messages.at(-1)];
  const chips = [...step.edits, ...(outcome?.changes ?? [])].map(chip);
  return [
    span(
      "headline",
      span("ordinal", String(step.number)),
      span("title", titleOf(tasks)),
      ...marksOf(step),
      outcome && span("took", duration(outcome.ms), stoppedBy(tasks) && " with the wait"),
    ),
    error ? span("gist thrown", clip(failure(error), 200)) : message && span("gist", gist(message)),
    (chips.length > 0 || usage) && span("chips", ...chips, usage && span("took", spending(usage))),
  ];
}

/** All that can change at a checkpoint once it has been written. */
const versionOf = ({ status, outcome, usage, tasks }: ShownStep) =>
  JSON.stringify([status, !outcome, usage, tasks.map((task) => [task.error, task.interrupts.length, !task.result])]);

export function stepRow(first: ShownStep, actions: StepActions): Row<ShownStep> {
  const [summary, body] = [html("summary"), html("div", { class: "details" })];
  const details = html("details", {}, summary, body);
  const node = html("li", { class: "step" }, details);
  const aside = span("unseen", "On an earlier branch.");
  let [step, drawn] = [first, ""];

  const drawBody = () => fill(body, ...(details.open ? stepDetails(step, actions) : []));
  details.addEventListener("toggle", drawBody);
  for (const type of ["pointerenter", "focusin"])
    node.addEventListener(type, () => actions.point(step.tasks.map(({ name }) => name)));
  for (const type of ["pointerleave", "focusout"]) node.addEventListener(type, () => actions.point([]));

  const update = (latest: ShownStep) => {
    step = latest;
    node.classList.toggle("aside", !step.isOnTrunk);
    aside.hidden = step.isOnTrunk;
    if (drawn === versionOf(step)) return;
    drawn = versionOf(step);
    node.dataset.status = step.status ?? "";
    fill(summary, ...summaryOf(step), aside);
    drawBody();
  };
  return { node, update };
}
