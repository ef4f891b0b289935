// `npm run bench -- NAME [ARGUMENTS]`. docs/results.md says what each benchmark measures.
const NAMES = [
  'models',
  'model-kinds',
  'unlabelled',
  'hub',
  'search',
  'presets',
  'defaults',
  'sign-off',
  'verdict',
  'arms-race',
  'harden-tasks',
  'training-speed',
  'harden-photos',
  'corruptions',
  'help-time',
  'throughput',
  'first-progress',
  'large-data',
  'stopping',
  'scale',
  'workers',
  'detection',
  'generative',
  'segmentation',
  'text',
  'tables',
  'regression',
  'graphs',
  'retrieval',
  'agents',
  'pool',
  'operators',
];

const [name] = process.argv.splice(2, 1);
if (NAMES.includes(name)) await import(`./${name}.js`);
else {
  console.error(`Name a benchmark, and after it the data folder: ${NAMES.join(', ')}.`);
  process.exitCode = 2;
}
