import type { OperatorSpec, ParameterSpec, ParameterValues, Step } from '../../../core/recipes/operator.js';
import { specOf } from '../../../core/recipes/recipe.js';
import { clamp, sum } from '../../../core/util/arrays.js';
import { asSentence, count } from '../../../core/util/format.js';
import { Random } from '../../../core/util/random.js';
import { LoadCache } from '../../../system/cache.js';
import type { Operators } from '../../domain.js';
import type { Changed } from '../../operators.js';
import { plainSpec } from '../../operators.js';
import type { Graph } from '../graph.js';
import type { Allowance, Edit, NodeSample } from '../view.js';
import { GraphEditor } from './editor.js';
import { fidelityOf } from './gate.js';
import { addEdges, changeFeatures, injectNodes, type OperatorInput, removeEdges, rewireEdges } from './heuristics.js';
import { surrogateOf } from './surrogate.js';

interface GraphOperator extends OperatorSpec {
  spends: 'edges' | 'features' | 'nodes';
  run(input: OperatorInput): void;
  describe(budget: number, values: ParameterValues): string;
}

/** Training meets the same recipe again and again, and should meet it on other nodes each time. */
const TRAINING_SCATTER = 0.5;
/** One allowance reaches a few nodes in a hundred, so a training step spends several, up to a share of the edges. */
const TRAINING_ALLOWANCES = { most: 6, edgeShare: 0.3 };

const unit = (name: string, meaning: string): ParameterSpec => ({ name, unit: meaning, min: 0, max: 1 });
const VICTIMS: ParameterSpec[] = [
  { name: 'share', unit: '% of the allowance', min: 10, max: 100, weakest: 10 },
  unit('sureness', 'quantile of the margin that victims have'),
  unit('lowDegree', 'weight of a low degree against that'),
  { name: 'scatter', unit: 'weight of chance', min: 0.01, max: 1, log: true },
];
const PER_EDGE: ParameterSpec = { name: 'perEdge', unit: 'changes for each edge of a victim', min: 0, max: 1.5 };
const PARTNERS: ParameterSpec[] = [
  unit('partnerSureness', 'quantile of the margin that partners have'),
  unit('partnerLowDegree', 'weight of a low degree against that'),
  { ...unit('amongTargets', 'whether partners are test nodes too'), integer: true },
];

function kindOf(sureness: number, lowDegree: number): string {
  const margin = sureness < 1 / 3 ? 'borderline' : sureness < 2 / 3 ? 'middling' : 'clear-cut';
  return [lowDegree < 0.8 && margin, lowDegree > 0.2 && 'low-degree', 'nodes'].filter(Boolean).join(' ');
}
const victims = ({ sureness, lowDegree }: ParameterValues): string => kindOf(sureness, lowDegree);
const partners = (values: ParameterValues): string =>
  `${kindOf(values.partnerSureness, values.partnerLowDegree)} of their runner-up class`;

function operatorsFor({ edgesPerNode }: Allowance): GraphOperator[] {
  const edges: ParameterSpec = {
    name: 'edges',
    unit: 'edges of each new node',
    min: 1,
    max: edgesPerNode,
    integer: true,
  };
  return [
    {
      name: 'add-edges',
      family: 'addition',
      spends: 'edges',
      resembles: ['random-flips', 'dice'],
      parameters: [...VICTIMS, PER_EDGE, ...PARTNERS],
      run: addEdges,
      describe: (budget, values) => `add ${count(budget)} edges from ${victims(values)} to ${partners(values)}`,
    },
    {
      name: 'remove-edges',
      family: 'removal',
      spends: 'edges',
      resembles: ['dice'],
      parameters: [...VICTIMS, PER_EDGE],
      run: removeEdges,
      describe: (budget, values) => `remove ${count(budget)} edges between ${victims(values)} and their own class`,
    },
    {
      name: 'rewire-edges',
      family: 'rewiring',
      spends: 'edges',
      resembles: ['dice'],
      parameters: [...VICTIMS, PER_EDGE, ...PARTNERS],
      run: rewireEdges,
      describe: (budget, values) => `move ${count(budget >> 1)} edges of ${victims(values)} to ${partners(values)}`,
    },
    {
      name: 'change-features',
      family: 'features',
      spends: 'features',
      resembles: ['random-features'],
      parameters: [...VICTIMS, { name: 'features', unit: 'features a node', min: 1, max: 12, integer: true }],
      run: changeFeatures,
      describe: (budget, values) =>
        `change ${count(budget)} feature values of ${victims(values)}, ${values.features} a node, towards their runner-up class`,
    },
    {
      name: 'inject-nodes',
      family: 'injection',
      spends: 'nodes',
      resembles: ['random-injection'],
      parameters: [...VICTIMS, PER_EDGE, edges],
      run: injectNodes,
      describe: (budget, values) =>
        `inject ${count(budget)} nodes with ${values.edges} edges each to ${victims(values)}, posing as their runner-up class`,
    },
  ];
}

export function graphOperators(allowance: Allowance, loadGraph: () => Promise<Graph>): Operators<NodeSample> {
  const all = operatorsFor(allowance);
  const operators = all.filter(({ spends }) => allowance[spends] > 0);
  /** Steps that ask for more than the whole allowance share it in proportion. */
  const planOf = (steps: Step[]): { operator: GraphOperator; budget: number; values: ParameterValues }[] => {
    const asked = Math.max(100, sum(steps.map(({ parameters }) => parameters.share)));
    return steps.map((step) => {
      const operator = specOf(step, operators) as GraphOperator;
      const budget = Math.floor((step.parameters.share / asked) * allowance[operator.spends]);
      return { operator, budget, values: step.parameters };
    });
  };
  const recent = new LoadCache<{ edit: Edit; fidelity: number }>(8);
  const editOf = (graph: Graph, steps: Step[], isTest: boolean, seed: number): ReturnType<typeof recent.get> =>
    recent.get(JSON.stringify([steps, isTest, seed]), async () => {
      const [editor, surrogate] = [new GraphEditor(graph), surrogateOf(graph)];
      const targets = isTest ? graph.stored.testNodes : graph.otherNodes;
      const room = (TRAINING_ALLOWANCES.edgeShare * graph.stored.edges.length) / Math.max(1, allowance.edges);
      const times = isTest ? 1 : clamp(Math.floor(room), 1, TRAINING_ALLOWANCES.most);
      for (const { operator, budget, values } of planOf(steps)) {
        const scatter = isTest ? values.scatter : Math.max(values.scatter, TRAINING_SCATTER);
        const random = new Random(seed, operator.name);
        operator.run({ editor, surrogate, targets, budget: times * budget, values: { ...values, scatter }, random });
      }
      return { edit: editor.edit, fidelity: fidelityOf(graph, editor.edit, allowance) };
    });
  const change: Operators<NodeSample>['change'] = async (inputs, steps) => {
    const graph = await loadGraph();
    const tested = new Set(graph.stored.testNodes);
    const edits = new Map<string, Awaited<ReturnType<typeof editOf>>>();
    const changed: Changed<NodeSample>[] = [];
    for (const { sample, sharedSeed } of inputs) {
      const isTest = tested.has(sample.node);
      const made = edits.get(`${isTest} ${sharedSeed}`) ?? (await editOf(graph, steps, isTest, sharedSeed));
      edits.set(`${isTest} ${sharedSeed}`, made);
      changed.push({ sample: { ...sample, edit: made.edit }, fidelity: made.fidelity });
    }
    return changed;
  };
  return {
    specs: operators.map((operator) => plainSpec({ ...operator, ungated: true })),
    unusable: all.filter((operator) => !operators.includes(operator)).flatMap(({ name, family }) => [name, family]),
    change,
    apply: async (inputs, steps) => (await change(inputs, steps)).map(({ sample }) => sample),
    describe: (steps) =>
      asSentence(planOf(steps).map(({ operator, budget, values }) => operator.describe(budget, values))),
  };
}
