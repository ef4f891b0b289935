/** The names by which clients in any language reach a run. Open runs depend on them, so they never change. */
export const TASK_QUEUES = { evaluate: 'aeb-evaluate', shards: 'aeb-shards', train: 'aeb-train' } as const;
export const RUN_WORKFLOW = 'run';
export const COMPRESS_WORKFLOW = 'compress';
export const SIGNALS = { pause: 'pause', resume: 'resume', swapModel: 'swapModel' } as const;
export const CHANGE_UPDATE = 'change';
export const FAILURE_TYPES = { user: 'UserError', fault: 'Fault', outage: 'Outage', ending: 'RunEnding' } as const;
