// A question that a run has paused on, and the means to answer it.
import type { Approval, ApprovalRequest, Interrupt } from "../api/index.js";
import { type Child, html } from "../elements/dom.js";
import { isFields } from "./changes.js";
import { button, note } from "./parts.js";
import { passages, valueTree } from "./value-tree.js";

type Answer = (answer: unknown) => Promise<void>;

const isApproval = (value: unknown): value is ApprovalRequest =>
  isFields(value) && value.type === "approval" && typeof value.tool === "string" && isFields(value.args);

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function approvalFields({ tool, args }: ApprovalRequest, answer: (approval: Approval) => Promise<void>): Child[] {
  const asked = JSON.stringify(args, null, 2);
  const editor = html("textarea", { rows: Math.min(asked.split("\n").length, 8), spellcheck: "false" }, asked);
  const reason = html("input", { placeholder: "Reason, if any", "aria-label": "Reason for declining" });
  const problem = html("p", { class: "problem", role: "alert" });
  const approve = async () => {
    const edited = jsonOrText(editor.value);
    problem.textContent = isFields(edited) ? "" : "The arguments must be a JSON object.";
    if (!isFields(edited)) return;
    await answer(JSON.stringify(edited, null, 2) === asked ? { type: "approve" } : { type: "edit", args: edited });
  };
  return [
    html("h3", {}, `${tool} needs approval`),
    html("label", {}, "Arguments", editor),
    problem,
    html(
      "div",
      { class: "actions" },
      button("Approve", approve, { class: "primary" }),
      button("Decline", () => answer({ type: "decline", ...(reason.value && { reason: reason.value }) })),
      reason,
    ),
  ];
}

function questionFields(node: string, question: unknown, answer: Answer): Child[] {
  const editor = html("textarea", { rows: 2, spellcheck: "false" });
  return [
    html("h3", {}, `${node} asks`),
    ...(typeof question === "string" ? passages(question) : [valueTree("question", question, true)]),
    html("label", {}, "Answer", editor),
    html(
      "div",
      { class: "actions" },
      button("Resume", () => answer(jsonOrText(editor.value)), { class: "primary" }),
      note("JSON is sent as its value, and anything else as text."),
    ),
  ];
}

export function pauseForm(node: string, { value }: Interrupt, answer: Answer): HTMLElement {
  const fields = isApproval(value) ? approvalFields(value, answer) : questionFields(node, value, answer);
  return html("div", { class: "card paused", role: "group", "aria-label": `Pause at ${node}` }, ...fields);
}
