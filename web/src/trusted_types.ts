// The server's policy sends every string that the DOM would parse as markup through this one. Mantine
// sets its style sheets that way, and they need no "<". Nothing is ever taken as a script.

interface PolicyFactory {
  createPolicy(name: string, rules: { createHTML(text: string): string | null }): unknown;
}

declare global {
  interface Window {
    trustedTypes?: PolicyFactory;
  }
}

window.trustedTypes?.createPolicy("default", {
  createHTML: (text) => (text.includes("<") ? null : text),
});

export {};
