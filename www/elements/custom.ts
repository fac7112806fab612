// What a custom element needs. A server that renders the page imports it too, and has no DOM.

export const Base = globalThis.HTMLElement ?? (Object as unknown as typeof HTMLElement);

export function define(name: string, element: CustomElementConstructor): void {
  if (globalThis.customElements && !customElements.get(name)) customElements.define(name, element);
}

/** A property that was set before the element was defined hides its accessor, so it is set again. */
export function takeEarlyProperties(element: HTMLElement, names: string[]): void {
  for (const name of names.filter((each) => Object.hasOwn(element, each))) {
    const value: unknown = Reflect.get(element, name);
    Reflect.deleteProperty(element, name);
    Reflect.set(element, name, value);
  }
}
