// xterm makes <style> elements and sets style attributes as text. The page's policy admits only
// elements that have its nonce, and styles that are set through the object model. xterm 6.0's
// `documentOverride` is no help: its rows and its scroll bar use the real document all the same.

import type { Terminal } from "@xterm/xterm";
import { styleNonce } from "../shell/nonce";

// For true colour. Only spans are touched, and only by a call that the policy would refuse.
HTMLSpanElement.prototype.setAttribute = function (this: HTMLSpanElement, name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

/** xterm makes all of its style sheets as it opens. */
export function openUnderPolicy(terminal: Terminal, parent: HTMLElement): void {
  const create = document.createElement.bind(document);
  const value = (tag: string) =>
    Object.assign(create(tag), tag === "style" ? { nonce: styleNonce } : {});
  Object.defineProperty(document, "createElement", { value, configurable: true });
  try {
    terminal.open(parent);
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}
