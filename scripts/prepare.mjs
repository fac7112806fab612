// npm runs this before it packs the package or installs it from git, but also after `npm ci`, which the build runs.
if (process.env.npm_command !== "ci") await import("./build.mjs");
