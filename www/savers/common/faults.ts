// Turns whatever a driver does wrong into a coded error.
import { StorageError } from "../../api/index.js";

/** How long one attempt may take. The journal makes five. */
export const PATIENCE_MS = 10_000;

const OUTCOMES = {
  STORAGE_UNAVAILABLE: "is unavailable",
  STORAGE_FULL: "is full",
  STORAGE_DENIED: "refused",
};

/** Only after `STORAGE_UNAVAILABLE` may a write have been applied. */
export type FaultCode = keyof typeof OUTCOMES;

export type DriverError = Error & { code?: string };

export function fault(database: string, code: FaultCode, cause: DriverError): StorageError {
  // A refused connection to a host with two addresses has a code and no message.
  return new StorageError(`${database} ${OUTCOMES[code]}: ${cause.message || cause.code}`, code, { cause });
}

/** Makes a function that runs one attempt, within the time allowed. */
export function guard(database: string, classify: (error: DriverError) => FaultCode) {
  return async <T>(work: () => Promise<T>): Promise<T> => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise<never>((_, reject) => {
      const silence = () => new Error(`no answer within ${PATIENCE_MS / 1000} s`);
      timer = setTimeout(() => reject(fault(database, "STORAGE_UNAVAILABLE", silence())), PATIENCE_MS);
    });
    try {
      return await Promise.race([work(), late]);
    } catch (error) {
      throw error instanceof StorageError
        ? error
        : fault(database, classify(error as DriverError), error as DriverError);
    } finally {
      clearTimeout(timer);
    }
  };
}

export interface Emitter {
  on(event: "error", listener: () => void): unknown;
  listenerCount(event: "error"): number;
}

/** A connection that breaks while idle would end the process. The next query reports it instead. */
export function surviveErrors(client: Emitter): void {
  if (client.listenerCount("error") === 0) client.on("error", () => {});
}
