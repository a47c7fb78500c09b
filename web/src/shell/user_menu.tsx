import { Menu, useMantineColorScheme } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { Check, ChevronsUpDown, LogOut, Monitor, Moon, Sun, UserRound } from "lucide-react";
import { useCaller } from "../api/caller";
import { signOut } from "../api/sign_out";
import { Tag } from "../ui/status";
import classes from "./shell.module.css";

const schemes = [
  ["light", "Light", Sun],
  ["dark", "Dark", Moon],
  ["auto", "System", Monitor],
] as const;

export function UserMenu({ onLeave }: { onLeave: () => void }) {
  const { name, readOnly } = useCaller();
  const { colorScheme, setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  return (
    <Menu position="top-start" width={192}>
      <Menu.Target>
        <button type="button" className={classes.item} aria-label={`Account: ${name}`}>
          <span className={classes.avatar}>{name.charAt(0).toUpperCase()}</span>
          <span className={classes.name}>{name}</span>
          {readOnly && <Tag>Read-only</Tag>}
          <ChevronsUpDown size={13} aria-hidden />
        </button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item
          component={Link}
          to="/profile"
          leftSection={<UserRound size={14} />}
          onClick={onLeave}
        >
          Profile and tokens
        </Menu.Item>
        <Menu.Divider />
        {schemes.map(([scheme, title, Icon]) => (
          <Menu.Item
            key={scheme}
            leftSection={<Icon size={14} />}
            rightSection={
              scheme === colorScheme && <Check size={14} role="img" aria-label="chosen" />
            }
            onClick={() => setColorScheme(scheme)}
          >
            {title}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item leftSection={<LogOut size={14} />} onClick={signOut}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
