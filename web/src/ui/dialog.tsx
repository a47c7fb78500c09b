import { Modal, type ModalProps } from "@mantine/core";
import { useEffect, useState } from "react";

/** Open for as long as it is rendered. Then the focus goes back to where it was. */
export function Dialog(props: Omit<ModalProps, "opened">) {
  const [opener] = useState(() => document.activeElement);
  useEffect(() => () => void (opener instanceof HTMLElement && opener.focus()), [opener]);
  return <Modal opened closeOnClickOutside={false} returnFocus={false} {...props} />;
}
