import { onlineManager } from "@tanstack/react-query";
import { ApiError } from "../api/errors";

const pause = () => new Promise((resume) => setTimeout(resume, 700));

/** Runs `task` again for as long as it fails for a reason that may pass, such as a cut connection. */
export async function persist<T>(signal: AbortSignal, task: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      const result = await task();
      signal.throwIfAborted();
      return result;
    } catch (error) {
      const mayPass =
        error instanceof ApiError
          ? error.isAway || [429, 503].includes(error.status)
          : error instanceof TypeError;
      if (!mayPass) throw error;
    }
    do {
      await pause();
      signal.throwIfAborted();
    } while (!onlineManager.isOnline());
  }
}
