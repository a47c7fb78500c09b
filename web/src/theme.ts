import { createTheme, type CSSVariablesResolver } from "@mantine/core";

const field = { defaultProps: { size: "xs" } };
const described = {
  defaultProps: { inputWrapperOrder: ["label", "input", "error", "description"] },
};

/** Mantine's defaults, made dense. The colours that the console's own styles use are in theme.css. */
export const theme = createTheme({
  fontFamily: "Inter, system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono', ui-monospace, Menlo, Consolas, monospace",
  fontSizes: { xs: "0.75rem", sm: "0.8125rem", md: "0.8125rem", lg: "0.9375rem", xl: "1.125rem" },
  spacing: { xs: "0.5rem", sm: "0.75rem", md: "1rem", lg: "1.5rem", xl: "2rem" },
  radius: { xs: "3px", sm: "4px", md: "6px", lg: "10px", xl: "16px" },
  headings: {
    fontWeight: "600",
    sizes: {
      h1: { fontSize: "1.125rem" },
      h2: { fontSize: "0.875rem" },
      h3: { fontSize: "0.8125rem" },
    },
  },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  primaryColor: "accent",
  primaryShade: { light: 7, dark: 6 },
  black: "#1b1c21",
  colors: {
    // prettier-ignore
    accent: ["#eff0fd", "#dfe2fa", "#c3c8f5", "#a6adf2", "#949df0", "#757fe4", "#5661d8", "#4a55cf", "#3d47b5", "#333b94"],
    // prettier-ignore
    red: ["#fdf0f0", "#fbdfdf", "#f7c0c0", "#f49f9f", "#f58585", "#e35d5d", "#cc3636", "#c22b2b", "#a52222", "#861d1d"],
    // prettier-ignore
    gray: ["#f8f8fa", "#f2f2f5", "#e9e9ee", "#e2e2e8", "#d2d3db", "#a9abb6", "#63656f", "#4a4c55", "#33353c", "#1b1c21"],
    // prettier-ignore
    dark: ["#e6e7ec", "#c3c5ce", "#9a9da9", "#858894", "#33353e", "#26282f", "#1c1d23", "#141519", "#0f1013", "#0a0a0c"],
  },
  components: {
    ...Object.fromEntries(
      [
        "Autocomplete",
        "Button",
        "Checkbox",
        "FileInput",
        "Input",
        "InputBase",
        "MultiSelect",
        "NativeSelect",
        "NumberInput",
        "Pagination",
        "PasswordInput",
        "Radio",
        "SegmentedControl",
        "Select",
        "Switch",
        "TagsInput",
        "Textarea",
        "TextInput",
      ].map((name) => [name, field]),
    ),
    InputWrapper: described,
    Loader: { defaultProps: { size: "sm", color: "gray" } },
    Tooltip: {
      defaultProps: {
        openDelay: 300,
        multiline: true,
        maw: 320,
        events: { hover: true, focus: true, touch: false },
      },
    },
    Menu: {
      defaultProps: {
        shadow: "md",
        withInitialFocusPlaceholder: false,
        transitionProps: { duration: 0 },
      },
    },
    Popover: { defaultProps: { shadow: "md", transitionProps: { duration: 0 } } },
    Modal: {
      defaultProps: {
        radius: "lg",
        closeButtonProps: { "aria-label": "Close" },
        overlayProps: { backgroundOpacity: 0.4 },
        transitionProps: { duration: 0 },
      },
    },
    Notification: {
      defaultProps: { withBorder: true, closeButtonProps: { "aria-label": "Dismiss" } },
    },
  },
});

const shared = {
  "--mantine-color-dimmed": "var(--text-dim)",
  "--mantine-color-placeholder": "var(--text-faint)",
  "--mantine-color-error": "var(--bad)",
  "--mantine-color-anchor": "var(--accent)",
  "--mantine-color-default-border": "var(--line-strong)",
  "--mantine-color-red-text": "var(--bad)",
};

export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: shared,
  dark: shared,
});
