// Training on evolving recipes against the same loop on clean batches, which is the `static` control.
// Usage: npm run bench -- training-speed DATA_FOLDER
import { packagePath } from '../system/package.js';
import { CIFAR_TEST, CIFAR_TRAIN, goal, onFreshStack, RESNET_20 } from './harness.js';

const SHORT = [
  ...['queries=1500', 'finalists=2', 'finalistSamples=50', 'confirmSamples=50', 'curveQueries=0'].map(
    (key) => `search.${key}`,
  ),
  ...['harden.rounds=1', 'harden.controls=[static]', 'evaluation.corruptions=false', 'evaluation.attackSamples=0'],
];
const SUBJECTS = {
  'ResNet-20': {
    config: { data: { mirror: true, train: CIFAR_TRAIN }, harden: { epochsPerRound: 0.5 } },
    models: [RESNET_20],
    data: CIFAR_TEST,
  },
  Fashion: { config: packagePath('examples', 'fashion-mnist', 'aeb.yaml') },
};

await onFreshStack(async (timed) => {
  for (const [name, options] of Object.entries(SUBJECTS)) {
    const { result } = await timed({ ...options, id: `training-speed-${name.toLowerCase()}`, set: SHORT });
    const [evolved, clean] = ['evolved', 'static'].map((wanted) => {
      const { steps = 0, seconds = 0 } = result.models.find(({ arm }) => arm === wanted)?.training ?? {};
      return steps / seconds;
    });
    const measured = `${(evolved / clean).toFixed(2)}, ${evolved.toFixed(1)} against ${clean.toFixed(1)} steps a second`;
    goal(`${name} trains at 0.85 of its speed on clean batches`, measured, evolved / clean >= 0.85);
  }
});
