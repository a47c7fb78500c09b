import { defineConfig } from "vite";

export default defineConfig({
  esbuild: { legalComments: "none" },
  build: {
    target: "es2022",
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    assetsInlineLimit: 0,
    rollupOptions: {
      // Libraries mark their modules "use client", which means nothing without a rendering server.
      onwarn: (warning, warn) => {
        if (warning.code !== "MODULE_LEVEL_DIRECTIVE") warn(warning);
      },
    },
  },
  server: {
    proxy: {
      "^/(api/|healthz)": { target: process.env.DROVER_URL ?? "http://127.0.0.1:7420", ws: true },
    },
  },
});
