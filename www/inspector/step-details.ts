// What a step shows when it is opened.
import { type CheckpointConfig, START, type TaskSnapshot } from "../api/index.js";
import { type Child, fill, html } from "../elements/dom.js";
import type { Change, FieldChanges } from "./changes.js";
import { count, failure, moment } from "./format.js";
import { button, fold, note, span } from "./parts.js";
import type { Step } from "./steps.js";
import { branches, passages, ranges, valueTree } from "./value-tree.js";

export interface StepActions {
  rerun(from: CheckpointConfig): Promise<void>;
  enter(node: string, subgraph: CheckpointConfig): void;
  readValues(at: CheckpointConfig): Promise<object>;
  point(nodes: string[]): void;
}

function drawChange({ kind, path, before, after }: Change): Child[] {
  const line = (side: "del" | "ins", value: unknown) => html(side, {}, valueTree(path, value));
  return [kind !== "added" && line("del", before), kind !== "removed" && line("ins", after)];
}

function drawChanges(title: string, fields: FieldChanges[]): Child[] {
  const drawField = ({ field, counts, first }: FieldChanges) => {
    const rest = counts.added + counts.removed + counts.changed - first.length;
    return [...first.flatMap(drawChange), rest > 0 && note(`And ${count(rest)} more in ${field}.`)];
  };
  return fields.length > 0 ? [html("h3", {}, title), ...fields.flatMap(drawField)] : [];
}

function drawTask({ name: node, path, error, interrupts, result, state }: TaskSnapshot, actions: StepActions): Child[] {
  // The tasks of a `Send` share their node's name.
  const name = typeof path[1] === "number" ? `${node}[${path[1]}]` : node;
  const subgraph = state && ("config" in state ? state.config : state);
  return [
    error && html("div", { class: "thrown" }, ...passages(`${name} threw ${error.name}: ${error.message}`)),
    ...interrupts.map(({ value }) => valueTree(`${name} asked`, value)),
    result !== undefined && valueTree(name === START ? "Input" : `${name} returned`, result),
    subgraph && button(`Open subgraph ${name}`, () => actions.enter(node, subgraph)),
  ];
}

function drawState({ config, tasks }: Step, actions: StepActions): HTMLElement {
  return fold([span("key", tasks.length > 0 ? "State before this step" : "State")], () => {
    const holder = html("div", {}, note("Loading…"));
    void actions.readValues(config).then(
      (values) => fill(holder, ...branches(values)),
      (error) => fill(holder, html("p", { class: "problem" }, failure(error))),
    );
    return [holder];
  });
}

export function stepDetails(step: Step, actions: StepActions): Child[] {
  const tasks = step.tasks.toSorted((one, other) => Number(!one.error) - Number(!other.error));
  return [
    ...drawChanges("Changed before this step", step.edits),
    ...drawChanges("Changed", step.outcome?.changes ?? []),
    html("h3", {}, "Details"),
    ...ranges(tasks.length, (start, end) => tasks.slice(start, end).flatMap((task) => drawTask(task, actions))),
    drawState(step, actions),
    html(
      "div",
      { class: "actions" },
      tasks.length > 0 && button("Rerun from here", () => actions.rerun(step.config)),
      note(`${moment(step.time)} · ${step.id}`),
    ),
  ];
}
