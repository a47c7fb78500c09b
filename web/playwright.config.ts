import { defineConfig } from "@playwright/test";
import { chromium, patience } from "./tests/fixtures/machine";

export default defineConfig({
  testMatch: ["tests/**/*.spec.ts", "src/**/*.test.ts"],
  outputDir: process.env.TEST_RESULTS ?? "../build/console-tests",
  forbidOnly: process.env.CI === "true",
  workers: 2,
  reporter: "list",
  timeout: 10 * patience,
  expect: { timeout: patience },
  use: {
    actionTimeout: patience,
    viewport: { width: 1440, height: 900 },
    timezoneId: "Asia/Taipei",
    permissions: ["clipboard-read", "clipboard-write"],
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
