import { setTimeout as sleep } from 'node:timers/promises';
import { inspectStack, type Stack, type StackOptions, type StartOptions, startStack, stopStack } from './index.js';
import { changeStack, ensureSupervisor } from './services.js';

/** Keeps the stack up until SIGTERM or SIGINT, then stops it. It also returns after an `aeb down` from elsewhere. */
export async function runInForeground(
  options: StartOptions & Required<StackOptions>,
  onStarted: (stack: Stack) => void,
): Promise<void> {
  let signalled = false;
  const onSignal = (): void => {
    signalled = true;
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  try {
    const stack = await startStack(options);
    onStarted(stack);
    while (!signalled) {
      const { started, supervisorPid } = await inspectStack(options);
      if (!started) return;
      if (!supervisorPid) await changeStack(stack.home, options, ensureSupervisor);
      await sleep(500);
    }
    await stopStack(options);
  } finally {
    process.off('SIGTERM', onSignal).off('SIGINT', onSignal);
  }
}
