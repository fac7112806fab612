// Where a thread and its nodes stand.
import type { StateSnapshot, TaskSnapshot, ThreadInfo } from "../api/index.js";
import { span } from "./parts.js";

export type Status = "idle" | "running" | "paused" | "failed" | "damaged";

/** A saver cannot tell a run that is going on from one that was cut off. */
export const listedStatus = ({ status }: ThreadInfo): Status => (status === "unfinished" ? "running" : status);

export const badge = (status: Status): HTMLElement => span(`badge ${status}`, status);

export function stoppedBy(tasks: TaskSnapshot[]): "failed" | "paused" | undefined {
  if (tasks.some((task) => task.error)) return "failed";
  return tasks.some((task) => task.interrupts.length > 0) ? "paused" : undefined;
}

/** Only the listing knows that a failed task is being run again, or that a run stopped at a breakpoint. */
export function threadStatus({ tasks }: StateSnapshot<object>, listed: ThreadInfo | undefined): Status {
  if (listed) return listedStatus(listed);
  return stoppedBy(tasks) ?? (tasks.length > 0 ? "paused" : "idle");
}

export function nodeStatuses({ tasks, next }: StateSnapshot<object>, thread: Status): Map<string, Status> {
  const statusOf = (node: string) => {
    const stop = stoppedBy(tasks.filter(({ name }) => name === node));
    // A task keeps its error while it is being retried.
    return thread === "running" && stop !== "paused" ? thread : (stop ?? "paused");
  };
  return new Map([...new Set(next)].map((node) => [node, statusOf(node)]));
}
