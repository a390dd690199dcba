/** Bad input or set-up. Its message says all there is to say, so it is shown without a stack trace. */
export class UserError extends Error {}
