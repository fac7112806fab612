// Reads a page of history as steps. A step is a checkpoint, the tasks that ran from it, and what they changed.
import type {
  BaseMessage,
  CheckpointConfig,
  CheckpointMetadata,
  Prices,
  StateSnapshot,
  TaskSnapshot,
  Totals,
} from "../api/index.js";
import { changesBetween, type FieldChanges } from "./changes.js";
import type { InspectedGraph } from "./graph.js";
import type { Page } from "./pager.js";
import { messagesAdded, usageBetween } from "./usage.js";

const PAGE = 20;
const LONGEST_TASK_MS = 40;

type Snapshot = StateSnapshot<object>;

/** It holds no state, because a page of large ones would fill the memory. */
export interface Step {
  id: string;
  config: CheckpointConfig;
  number: number;
  source: CheckpointMetadata["source"];
  time: Date;
  tasks: TaskSnapshot[];
  /** Whether the latest checkpoint descends from this one. */
  isOnTrunk: boolean;
  /** The number of the step that it branched off, if that is not the one before it. */
  branchedFrom: number | undefined;
  /** What changed on the way here, other than by the step before: an update, or steps that were not saved. */
  edits: FieldChanges[];
  /** Missing until its tasks have all finished. */
  outcome: { changes: FieldChanges[]; ms: number } | undefined;
  messages: BaseMessage[];
  usage: Totals | undefined;
}

export interface StepCursor {
  /** A page is read from the last checkpoint of the one before, which holds the outcome of its first step. */
  before: CheckpointConfig;
  /** The next ancestor of the latest checkpoint. */
  trunk: string | undefined;
}

const idOf = (config: CheckpointConfig | undefined) => config?.configurable.checkpoint_id;
const numberOf = (snapshot: Snapshot) => snapshot.metadata?.step ?? 0;
const timeOf = (snapshot: Snapshot) => new Date(snapshot.createdAt ?? 0);

const isOutcomeOf = (parent: Snapshot, child: Snapshot) =>
  child.metadata?.source === "loop" &&
  idOf(child.parentConfig) === idOf(parent.config) &&
  numberOf(child) === numberOf(parent) + 1;

async function parentOf(graph: InspectedGraph, { parentConfig }: Snapshot, atHand: Snapshot[]) {
  if (!parentConfig) return undefined;
  try {
    return atHand.find(({ config }) => idOf(config) === idOf(parentConfig)) ?? (await graph.getState(parentConfig));
  } catch (error) {
    // It was pruned.
    if ((error as { code?: string }).code === "UNKNOWN_CHECKPOINT") return undefined;
    throw error;
  }
}

/** The state that the timeline has accounted for by the time it reaches `snapshot`. */
function baseOf(snapshot: Snapshot, parent: Snapshot | undefined): object {
  if (parent) return isOutcomeOf(parent, snapshot) ? snapshot.values : parent.values;
  return snapshot.parentConfig || snapshot.metadata?.source === "input" ? snapshot.values : {};
}

export async function readSteps(
  graph: InspectedGraph,
  place: CheckpointConfig,
  cursor: StepCursor | undefined,
  prices: Prices | undefined,
): Promise<Page<Step, StepCursor>> {
  const [start, end] = cursor ? [1, PAGE + 1] : [0, PAGE];
  const snapshots: Snapshot[] = [];
  for await (const snapshot of graph.getStateHistory(place, { limit: end + 1, before: cursor?.before }))
    snapshots.push(snapshot);

  const items: Step[] = [];
  let trunk = cursor ? cursor.trunk : idOf(snapshots[0]?.config);
  let rested = performance.now();
  for (const [at, snapshot] of [...snapshots.entries()].slice(start, end)) {
    // Comparing a page of large states in one go would freeze the page.
    if (performance.now() - rested > LONGEST_TASK_MS) {
      await new Promise((resolve) => setTimeout(resolve));
      rested = performance.now();
    }
    const [newer, older] = [snapshots[at - 1], snapshots[at + 1]];
    const parent = await parentOf(graph, snapshot, snapshots);
    const child = newer && isOutcomeOf(snapshot, newer) ? newer : undefined;
    const [base, result] = [baseOf(snapshot, parent), (child ?? snapshot).values];
    const isOnTrunk = idOf(snapshot.config) === trunk;
    if (isOnTrunk) trunk = idOf(snapshot.parentConfig);
    items.push({
      id: idOf(snapshot.config) ?? "",
      config: snapshot.config,
      number: numberOf(snapshot),
      source: snapshot.metadata?.source ?? "loop",
      time: timeOf(snapshot),
      tasks: snapshot.tasks,
      isOnTrunk,
      branchedFrom: parent && parent !== older ? numberOf(parent) : undefined,
      edits: changesBetween(base, snapshot.values),
      outcome: child && {
        changes: changesBetween(snapshot.values, child.values),
        ms: Math.max(0, timeOf(child).getTime() - timeOf(snapshot).getTime()),
      },
      messages: messagesAdded(base, result),
      usage: await usageBetween(base, result, prices),
    });
  }
  const before = snapshots[end] && snapshots[end - 2]?.config;
  return { items, next: before && { before, trunk } };
}
