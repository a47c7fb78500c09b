import { Modal, type ModalProps } from "@mantine/core";
import { useEffect, useState } from "react";

/** A menu's item is about to go, so its menu's button stands for it. */
function focused(): Element | null {
  const element = document.activeElement;
  const button = element?.closest('[role="menu"]')?.getAttribute("aria-labelledby");
  if (button) return document.getElementById(button);
  return element === document.body ? null : element;
}

/** Open for as long as it is rendered. Then the focus goes back to where it was. */
export function Dialog(props: Omit<ModalProps, "opened">) {
  const [first] = useState(focused);
  useEffect(() => {
    // A dialog that this one replaces has by now given the focus back.
    const opener = first?.isConnected ? first : focused();
    return () => void (opener instanceof HTMLElement && opener.focus());
  }, [first]);
  return <Modal opened closeOnClickOutside={false} returnFocus={false} {...props} />;
}
