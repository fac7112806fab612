/** A yes or no that outlives the page. Where storage is denied, it is always no. */
export class Flag {
  constructor(
    readonly area: "localStorage" | "sessionStorage",
    readonly key: string,
  ) {}

  get isSet(): boolean {
    try {
      return window[this.area].getItem(this.key) !== null;
    } catch {
      return false;
    }
  }

  set(isSet: boolean): void {
    try {
      if (isSet) window[this.area].setItem(this.key, "1");
      else window[this.area].removeItem(this.key);
    } catch {
      // The chat works without its flags.
    }
  }
}
