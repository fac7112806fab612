import { defineConfig } from "@playwright/test";
import base from "../../playwright.config.mjs";

export default defineConfig(base, { testDir: ".", outputDir: "../../test-results", timeout: 600_000, workers: 1 });
