/** The names by which clients in any language reach a run. They are documented, so they never change. */
export const TASK_QUEUES = { evaluate: 'aeb-evaluate', shards: 'aeb-shards', train: 'aeb-train' } as const;
export const RUN_WORKFLOW = 'run';
export const NIGHTLY_WORKFLOW = 'nightly';
export const COMPRESS_WORKFLOW = 'compress';
export const SIGNALS = { pause: 'pause', resume: 'resume', swapModel: 'swapModel' } as const;
export const CHANGE_UPDATE = 'change';
export const FAILURE_TYPES = { user: 'UserError', fault: 'Fault', outage: 'Outage', ending: 'RunEnding' } as const;

/**
 * The memo of every workflow that is no child. Raise the number when the workflows no longer replay the histories of the
 * last release: a worker then restarts the open ones of a lower number. One without this memo has version 1.
 */
export const VERSION_MEMO = { aebWorkflowVersion: 2 };
