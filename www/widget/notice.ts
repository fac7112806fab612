// The line above the text box that says what is wrong.
import { fill, html } from "../elements/dom.js";
import { button } from "./buttons.js";
import type { Failure, View } from "./native.js";
import type { Session } from "./session.js";
import type { Strings } from "./strings/en.js";
import { troubleOf } from "./troubles.js";

export class Notice {
  readonly element = html("div", { class: "notice", part: "notice", role: "status" });
  /** Why the shopper's last action failed. */
  complaint: Failure | undefined;
  #drawn = "";

  show(session: Session, view: View, words: Strings): void {
    const trouble = this.#gravest(session, view);
    const wanted = JSON.stringify(trouble ? [trouble, words[trouble], words.reload] : []);
    if (wanted === this.#drawn) return;
    this.#drawn = wanted;
    const reload = trouble === "outdated" && button({ class: "secondary" }, () => location.reload(), words.reload);
    fill(this.element, trouble && html("p", {}, words[trouble]), reload);
  }

  #gravest({ trouble, sureDesk, wasSignedOut }: Session, { activity, unsaved }: View): keyof Strings | undefined {
    if (this.complaint) return troubleOf(this.complaint);
    if (trouble && (trouble.code === "outdated" || !sureDesk)) return troubleOf(trouble);
    if (activity === "offline") return "offline";
    if (unsaved) return troubleOf({ code: unsaved });
    return wasSignedOut ? "signedOut" : undefined;
  }
}
