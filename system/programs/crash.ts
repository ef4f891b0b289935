const SIGNAL_OF_EXIT: Record<number, string> = {
  132: 'SIGILL',
  134: 'SIGABRT',
  135: 'SIGBUS',
  137: 'SIGKILL',
  139: 'SIGSEGV',
};

/** A sentence on what most often ends a process this way, or nothing. `lessMemory` says how to need less. */
export function likelyCause(code: number | null, signal: string | null, lessMemory: string): string {
  // A shell reports its command's signal as an exit code.
  switch (signal ?? SIGNAL_OF_EXIT[code ?? 0]) {
    case 'SIGKILL':
      return `Most likely the machine or its container ran out of memory: ${lessMemory}.`;
    case 'SIGABRT':
      return `Most likely it ran out of memory (${lessMemory}), or a native library gave up.`;
    case 'SIGILL':
      return 'Most likely a native library needs instructions that this CPU lacks.';
    case 'SIGSEGV':
    case 'SIGBUS':
      return 'Most likely a native library crashed on the model or on a sample.';
    default:
      return '';
  }
}
