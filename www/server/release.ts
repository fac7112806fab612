/** The version of the requests between the widget and the handler. It rises when either could misread the other. */
export const RELEASE = 1;
