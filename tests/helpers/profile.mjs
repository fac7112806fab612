import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";

/** A browser profile on disk, whose browser can be killed outright and opened again. */
export class Profile {
  folder = mkdtempSync(join(tmpdir(), "threadkeep-profile-"));

  async open(url) {
    this.context = await chromium.launchPersistentContext(this.folder, {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-background-networking"],
    });
    const session = await this.context.browser().newBrowserCDPSession();
    this.pid = (await session.send("SystemInfo.getProcessInfo")).processInfo.find(({ type }) => type === "browser").id;
    const page = await this.context.newPage();
    await page.goto(url);
    return page;
  }

  async kill() {
    const closed = new Promise((resolve) => this.context.on("close", resolve));
    // The browser leads a process group of its own.
    process.kill(-this.pid, "SIGKILL");
    await closed;
  }

  async remove() {
    await this.context?.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
