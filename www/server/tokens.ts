// Signed claims that a page holds for the server, each for one purpose and one visitor.
import { sign, verify } from "hono/jwt";
import type { Visit } from "./visit.js";

type Purpose = "quote" | "order";

const keyOf = ({ options, visitor }: Visit, purpose: Purpose) => `${purpose}:${visitor}:${options.secret}`;

export function issue(visit: Visit, purpose: Purpose, claims: object, ttlMs: number): Promise<string> {
  return sign({ claims, exp: Math.floor((Date.now() + ttlMs) / 1000) }, keyOf(visit, purpose), "HS256");
}

/** `undefined` if the token is forged or someone else's. */
export async function redeem<Claims>(visit: Visit, purpose: Purpose, token: string) {
  const payload = await verify(token, keyOf(visit, purpose), { alg: "HS256", exp: false }).catch(() => undefined);
  return payload && { claims: payload.claims as Claims, isExpired: Number(payload.exp) * 1000 <= Date.now() };
}
