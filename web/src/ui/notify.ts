import { notifications } from "@mantine/notifications";
import { explain, sentence } from "../api/errors";
import { prose } from "./prose";

/** Warnings stay until they are dismissed. */
export function notifyDone(message: string | undefined, warnings: readonly string[] = []): void {
  if (warnings.length > 0) {
    const text = warnings.map(sentence).join(" ");
    notifications.show({
      title: message,
      message: prose(text),
      color: "var(--wait)",
      autoClose: false,
    });
  } else if (message) {
    notifications.show({ message, color: "var(--good)", role: "status" });
  }
}

export function notifyFailure(error: unknown, title?: string): void {
  notifications.show({
    title,
    message: prose(explain(error)),
    color: "var(--bad)",
    autoClose: 12_000,
  });
}
