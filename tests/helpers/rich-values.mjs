/** A value of each kind that storage must keep. The stored fixtures hold these, so entries are never changed. */
export function richValues(lib) {
  const failure = Object.assign(new RangeError("too many", { cause: 7 }), { code: "E_MANY" });
  // In Firefox, assigning the stack would make it enumerable.
  Object.defineProperty(failure, "stack", {
    value: "RangeError: too many",
    enumerable: false,
    configurable: true,
    writable: true,
  });
  return {
    JSON: { text: "Zoë 東京 🧳\0", numbers: [0.1, -7, 2 ** 53, 1e-300], none: null, yes: true },
    undefined: [undefined, { missing: undefined }],
    "special numbers": [Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, -0],
    BigInt: -(2n ** 70n),
    Date: new Date(1935817689010),
    "Map and Set": new Map([[{ key: 1 }, new Set([new Date(0), "a"])]]),
    RegExp: /a[/]b/giu,
    Error: failure,
    bytes: [new Uint8Array([0, 127, 255]).subarray(1), new Float64Array([0.5]), new Uint8Array([1, 2]).buffer],
    "lone surrogates": { "\ud83e": "half \udc00 pair" },
    "a key named __proto__": JSON.parse('{"__proto__":{"polluted":true},"$__proto__":1}'),
    "keys that look like tags": [
      { $: "Date", v: 0 },
      { $$: 1, $ref: "#" },
      { type: "human", content: "plain data" },
    ],
    messages: [
      new lib.HumanMessage({ id: "1", name: "ana", content: [{ type: "text", text: "Hi" }] }),
      new lib.AIMessage({
        id: "2",
        content: "",
        tool_calls: [{ id: "c", name: "now", args: { at: new Date(1) } }],
        response_metadata: { model_name: "m" },
      }),
      new lib.ToolMessage({
        id: "3",
        content: "noon",
        tool_call_id: "c",
        status: "success",
        artifact: new Map([[1, 2]]),
      }),
    ],
  };
}
