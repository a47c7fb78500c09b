import { useWindowEvent } from "@mantine/hooks";

/** The terminal's input is a textarea. */
const typing = "input:not([type=checkbox], [type=radio]), textarea, select";

/** Escape, unless it is meant for a field, a terminal, a menu or a dialog. */
export function useEscape(onEscape: () => void): void {
  const listen = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    const layers = [...document.querySelectorAll("[role=dialog], [role=menu]")];
    if (layers.some((layer) => layer.getClientRects().length > 0)) return;
    if (!(event.target instanceof Element && event.target.closest(typing))) onEscape();
  };
  // It must look before a dialog has closed itself.
  useWindowEvent("keydown", listen, true);
}
