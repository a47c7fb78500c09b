// xterm makes <style> elements and sets style attributes as text. The page's policy admits only
// elements that have its nonce, and styles that are set through the object model.

import type { Terminal } from "@xterm/xterm";
import { styleNonce } from "../shell/nonce";

const create = document.createElement.bind(document);

function createElement(tag: string): HTMLElement {
  const element = create(tag);
  if (tag === "style") element.nonce = styleNonce;
  if (tag === "span") {
    const setAttribute = element.setAttribute.bind(element);
    element.setAttribute = (name, value) => {
      if (name === "style") element.style.cssText = value;
      else setAttribute(name, value);
    };
  }
  return element;
}

/** For xterm's `documentOverride`. */
export const policyDocument = new Proxy(document, {
  get(real, name): unknown {
    if (name === "createElement") return createElement;
    const value: unknown = Reflect.get(real, name);
    return typeof value === "function" ? value.bind(real) : value;
  },
});

/** xterm 6.0 makes its scroll bar's sheet with the real document, whatever the override. */
export function openUnderPolicy(terminal: Terminal, parent: HTMLElement): void {
  Object.defineProperty(document, "createElement", { value: createElement, configurable: true });
  try {
    terminal.open(parent);
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}
