/** The version of the requests between the widget and the handler. It rises when either could misread the other. */
export const RELEASE = 1;

/** Passed after a request that has no socket, and so no address. No request can carry it. */
export const REHEARSAL = Symbol.for("threadkeep.rehearsal");
