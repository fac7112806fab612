await import("./build.mjs");
await import("../build/shop.js");
