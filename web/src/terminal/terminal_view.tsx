import "@xterm/xterm/css/xterm.css";
import { useComputedColorScheme } from "@mantine/core";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal, type ITheme } from "@xterm/xterm";
import { useEffect, useRef, useState } from "react";
import { leastContrast, palettes, type Scheme } from "../logs/palette";
import { startSession, type Place, type Standing } from "./session";
import classes from "./terminal.module.css";
import { openUnderPolicy } from "./under_policy";

const fontFamily = "'JetBrains Mono', ui-monospace, Menlo, Consolas, monospace";
const fontSize = 12;
const hideCursor = "\x1b[?25l";
const reset = "\x1bc\x1b[?25h";

const colourNames = [
  ...["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"],
  ...["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"].map(
    (name) => `bright${name}`,
  ),
];

function themeOf(scheme: Scheme): ITheme {
  const { background, foreground, colours } = palettes[scheme];
  return {
    ...Object.fromEntries(colourNames.map((name, index) => [name, colours[index]])),
    background,
    foreground,
    cursor: foreground,
    cursorAccent: background,
    selectionBackground: "#757fe455",
  };
}

interface Props extends Place {
  /** A session lasts while this is a number, and another number begins another. */
  session?: number;
  onStanding: (standing: Standing) => void;
  /** The user asks for the keyboard back. */
  onLeave: () => void;
}

export function TerminalView({ id, pod, container, session, onStanding, onLeave }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const [terminal, setTerminal] = useState<Terminal>();
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false });

  useEffect(() => {
    const element = parent.current;
    const made = new Terminal({
      fontFamily,
      fontSize,
      lineHeight: 1.15,
      scrollback: 5000,
      minimumContrastRatio: leastContrast,
    });
    const fit = new FitAddon();
    const observer = new ResizeObserver(() => fit.fit());
    let isWanted = true;
    const open = () => {
      if (!isWanted || !element) return;
      made.loadAddon(fit);
      openUnderPolicy(made, element);
      fit.fit();
      observer.observe(element);
      setTerminal(made);
    };
    // xterm measures a cell once, so the font must be there by then.
    document.fonts.load(`${fontSize}px ${fontFamily}`).then(open, open);
    return () => {
      isWanted = false;
      observer.disconnect();
      made.dispose();
    };
  }, []);

  useEffect(() => {
    if (terminal) terminal.options.theme = themeOf(scheme);
  }, [terminal, scheme]);

  useEffect(() => {
    terminal?.attachCustomKeyEventHandler((event) => {
      if (event.key === "Escape" && event.shiftKey) {
        onLeave();
        return false;
      }
      // With no shell, keys are the page's again.
      return session !== undefined;
    });
  }, [terminal, session, onLeave]);

  useEffect(() => {
    if (!terminal) return;
    if (session === undefined) return terminal.write(hideCursor);
    terminal.write(reset);
    terminal.focus();
    return startSession(terminal, { id, pod, container }, onStanding);
  }, [terminal, session, id, pod, container, onStanding]);

  return (
    <div
      className={classes.frame}
      role="group"
      aria-label="Terminal"
      onKeyDown={(event) => session !== undefined && event.stopPropagation()}
    >
      <div ref={parent} className={classes.screen} />
    </div>
  );
}
