import { MAX_DELAY_SECONDS } from '../shared/queue/queues.ts';

/** A step makes a few calls in a row, with deadlines of 30 and 45 s. The records of a batch run side by side. */
export const STEP_TIMEOUT_SECONDS = 180;
/** AWS advises six timeouts. No Machine waits this long: the forwarder repeats a wake-up that came to nothing. */
export const VISIBILITY_SECONDS = 6 * STEP_TIMEOUT_SECONDS;
/** Beyond both the longest delay and one failed delivery, as the age that SQS reports may include either. */
export const TOO_OLD_SECONDS = Math.max(MAX_DELAY_SECONDS, VISIBILITY_SECONDS) + 120;

export const FORWARD_EVERY_SECONDS = 300;
/** The schedule fires anywhere within its minute, and the successor needs a moment to start. */
export const FORWARD_FOR_SECONDS = FORWARD_EVERY_SECONDS + 60 + 10;
/** Leaves time to finish a list or a send that is under way. */
export const FORWARD_TIMEOUT_SECONDS = FORWARD_FOR_SECONDS + 60;
