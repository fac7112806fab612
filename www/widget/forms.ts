// What is typed into these goes to the server, and no model sees it.
import { type Child, html } from "../elements/dom.js";
import { button } from "./buttons.js";
import type { Failure } from "./native.js";
import type { Strings } from "./strings/en.js";
import { troubleOf } from "./troubles.js";

interface FormParts {
  title: string;
  fields: Child[];
  action: string;
  /** Resolves to a complaint, or to nothing once it is done. */
  submit(value: (name: string) => string): Promise<string | undefined>;
}

const field = (label: string, control: HTMLElement) => html("label", {}, label, control);

// The browser's own check of an address refuses one typed in full-width letters, which the server accepts.
const emailField = (words: Strings) =>
  field(
    words.email,
    html("input", { name: "email", inputmode: "email", autocomplete: "email", autocapitalize: "off", required: "" }),
  );

function form(words: Strings, close: () => void, { title, fields, action, submit }: FormParts): HTMLFormElement {
  const complaint = html("p", { class: "warning", role: "alert", hidden: "" });
  const buttons = [button({ class: "secondary" }, close, words.dismiss), html("button", { class: "primary" }, action)];
  const made = html(
    "form",
    { class: "card", part: "card form", "aria-label": title },
    html("p", { class: "title" }, title),
    ...fields,
    complaint,
    html("div", { class: "buttons" }, ...buttons),
  );
  made.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (made.ariaBusy === "true") return;
    made.ariaBusy = "true";
    const values = new FormData(made);
    const said = await submit((name) => `${values.get(name) ?? ""}`).catch((error: Failure) => words[troubleOf(error)]);
    made.ariaBusy = "false";
    [complaint.textContent, complaint.hidden] = [said ?? "", !said];
    if (!said) close();
  });
  return made;
}

export const lookUpForm = (
  words: Strings,
  close: () => void,
  lookUp: (number: string, email: string) => Promise<boolean>,
) =>
  form(words, close, {
    title: words.lookUpTitle,
    fields: [
      field(words.orderNumber, html("input", { name: "number", autocomplete: "off", required: "" })),
      emailField(words),
    ],
    action: words.lookUp,
    submit: async (value) => ((await lookUp(value("number"), value("email"))) ? undefined : words.notFound),
  });

export const handOffForm = (
  words: Strings,
  close: () => void,
  isGuest: boolean,
  handOff: (email: string, message: string) => Promise<void>,
) =>
  form(words, close, {
    title: words.person,
    fields: [
      html("p", { class: "quiet" }, words.personHint),
      isGuest && emailField(words),
      field(words.personNote, html("textarea", { name: "note", rows: "2", dir: "auto" })),
    ],
    action: words.personSubmit,
    submit: async (value) => void (await handOff(value("email"), value("note"))),
  });
