import type { Totals } from "../api/index.js";

export const count = (number: number): string => number.toLocaleString("en");

export const plural = (number: number, noun: string): string => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export const moment = (time: Date): string =>
  time.toDateString() === new Date().toDateString()
    ? time.toLocaleTimeString()
    : time.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function spending({ inputTokens, outputTokens, cost }: Totals): string {
  const tokens = `${count(inputTokens)} tokens in, ${count(outputTokens)} out`;
  if (cost === undefined) return tokens;
  return `${tokens} · $${cost < 1 ? cost.toLocaleString("en", { maximumSignificantDigits: 3 }) : cost.toFixed(2)}`;
}

export function failure(thrown: unknown): string {
  const { code, name = "Error", message = thrown } = Object(thrown) as Record<string, unknown>;
  return clip(`${typeof code === "string" ? code : name}: ${message}`, 2000);
}
