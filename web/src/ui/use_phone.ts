import { useMediaQuery } from "@mantine/hooks";

/** Whether the screen is as narrow as the styles take a phone's to be. */
export function useIsPhone(): boolean {
  return useMediaQuery("(max-width: 48em)", false, { getInitialValueInEffect: false });
}
