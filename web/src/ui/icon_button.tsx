import { ActionIcon, Tooltip, type ActionIconProps, type ElementProps } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { Ref } from "react";

interface Props extends ActionIconProps, ElementProps<"button", keyof ActionIconProps> {
  icon: LucideIcon;
  /** Its tooltip, and its name for a screen reader. */
  label: string;
  ref?: Ref<HTMLButtonElement>;
}

/** With variant="default" and size={30}, it lines up with buttons and fields. */
export function IconButton({ icon: Icon, label, ...rest }: Props) {
  return (
    <Tooltip label={label}>
      <ActionIcon variant="subtle" color="gray" size={26} aria-label={label} {...rest}>
        <Icon size={15} />
      </ActionIcon>
    </Tooltip>
  );
}
