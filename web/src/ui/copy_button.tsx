import { useTimeout } from "@mantine/hooks";
import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./icon_button";
import { notifyFailure } from "./notify";

export async function copyText(text: string): Promise<void> {
  if (window.isSecureContext) return navigator.clipboard.writeText(text);
  // A page on plain HTTP has no clipboard but through the event.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) throw new Error("the browser would not copy it; select the text instead");
}

/** Its name is "Copy " and the label. */
export function CopyButton({ text, label }: { text: string; label: string }) {
  const [isCopied, setCopied] = useState(false);
  const forget = useTimeout(() => setCopied(false), 1500);
  const confirm = () => {
    setCopied(true);
    forget.start();
  };
  return (
    <IconButton
      icon={isCopied ? Check : Copy}
      label={isCopied ? "Copied" : `Copy ${label}`}
      aria-label={`Copy ${label}`}
      onClick={(event) => {
        event.stopPropagation();
        copyText(text).then(confirm, notifyFailure);
      }}
    />
  );
}
