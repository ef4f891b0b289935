/** What each key of a config means, for docs/reference/settings.md. Lists have no place in a path. */
export const SETTING_NOTES: Record<string, string> = {
  name: "Starts the run's id. By default it is the first model's",
  domain:
    'The kind of input: `image`, `text`, `table`, `graph`, `retrieval` or `agent`. A model that takes tokens is tested on `text` unless you name another',
  task: '`classification`, `multi-label`, `regression`, `detection`, `segmentation`, or `ranking` for retrieval. By default it is found from the model and the data',
  conditions:
    'What can happen to the input: a preset, or operators with ranges. The default is `everyday` for images and text, and otherwise `all`',
  seed: 'Fixes all randomness but the splits, which follow `data.splitSeed`',
  review: 'With `required`, the run waits for a review after each search',
  reviewTimeoutMinutes: 'How long the run waits for a review',
  models:
    'The models under test, from 1 to 32. A compute process keeps 12 models and 8 copies of the data loaded, so more models or input sizes are much slower',
  'models.path':
    'An `.onnx` file, a folder with one, `hf:owner/name`, a Python function as `model.py:predict`, or `endpoint:NAME`',
  'models.name': "Its name in results. By default it is the file's, the folder's for `model.onnx`, or the agent's",
  'models.output': 'The output that holds the scores, where the model has several',
  'models.scores': 'What that output holds. By default it is detected',
  'models.labels':
    "Class names in the order of the outputs, as a list or a file. By default they are `data.labels`, or else the model's own",
  'models.threshold':
    'Multi-label: the least probability at which a label is given. It is one number, a list in the order of the outputs, or a map by name',
  'models.confidence': 'Detection: the least score at which you act on a detection',
  'models.nmsIou': 'Detection: the overlap above which the weaker of two boxes of one class is dropped',
  'models.format': 'Detection: the layout of the outputs, where their shapes mislead',
  'models.boxOrder': "Detection: the order of a box's four numbers, where it is not the usual one of the format",
  'models.decoder': 'Detection: a module of yours that turns the raw outputs into boxes',
  'models.size': "The input's side, or `[height, width]`, where the model leaves it free",
  'models.resize': 'The size before the centre crop: a number for the shorter side, or `[height, width]` to stretch',
  'models.letterbox':
    'In place of a crop, fits the whole picture in and fills the rest. `false` stretches it. For a detector it is found by trial',
  'models.padding': 'The grey level around a letterboxed picture, by default 114',
  'models.interpolation':
    "One of Pillow's, by default `bilinear`; or `opencv`, which is INTER_LINEAR and does not smooth",
  'models.scale':
    'The model sees `(pixel * scale - mean) / std`, with pixels from 0 to 255. Beside `mean` or `std` the default is 1/255, or 1 if one of their values is above 2',
  'models.mean': "One number, or one for each channel in the model's channel order",
  'models.std': 'Likewise',
  'models.channelOrder': 'The order of the colour channels. By default it is detected',
  'models.layout': "The order of the input's dimensions, where its shape does not tell",
  'models.maxTokens': 'The most tokens of a text. A longer text loses its end, and in a pair the longer one does',
  'models.features':
    'Every input value in order, as `[age, sex=Male, sex=Female]`. The names of `get_feature_names_out()` work too',
  'models.standardise': 'Whether the model was trained on standardised numbers and has no scaler inside',
  'models.missingAs':
    'The number or text that stands for a missing value. By default a number is NaN, and a text is spelt as in the data',
  'models.adjacency':
    '`plain` is A, `loops` is A + I, `symmetric` is D^-½ (A + I) D^-½ and `rows` is D^-1 (A + I). An edge index without weights gets `plain`. Otherwise clean accuracy picks, which is a close call, so set it',
  'models.normaliseFeatures': "Divides each node's features by their sum",
  'models.agent':
    "A name in the worker's file of agents, or a scripted agent. A bare name under `models`, or `--model NAME`, is short for it",
  'models.prompt': 'The system prompt',
  'models.temperature': 'The sampling temperature',
  'models.truncated': 'With `score`, a reply that was cut off is scored as it stands, for a model that never stops',
  'models.pricePerMillion': 'The price of a million tokens, from which the cost is worked out',
  data: 'The samples, and how to read them',
  'data.test': 'One or more files or folders. They are split into a search half and a held-out half',
  'data.train': 'The same, to harden on. For a graph it is the same path as `test`',
  'data.labels': "The model's class names in the order of its outputs, as a list or a file",
  'data.labelOrder': 'How numbered labels map to outputs: by their value, or sorted as text',
  'data.labelled': '`false` ignores the labels, and `true` refuses data that has none',
  'data.encoding': "Of the data's text files and of `labels`, such as `windows-1252`. The default is UTF-8",
  'data.groups':
    'Columns by which figures are broken down. In a table they never change. A graph has `degree` by default',
  'data.cluster':
    'A column that says which samples belong together. By default copies and near copies do, and with `false` only exact copies',
  'data.maxSamples':
    'The most samples of `test` that are read, or `all`. The default is 10,000 / 1,000 for images and 5,000 for text, or more where another setting needs them',
  'data.splitSeed': 'Fixes which samples are held out',
  'data.maxUnreadable': 'The share of the samples that may be unreadable',
  'data.minAccuracy': 'The run stops below this clean accuracy. By default it stops near chance, and with 0 never',
  'data.labelColumn':
    "The column or array with the label, where it has no usual name. For segmentation it is a manifest's column of masks",
  'data.labelColumns': 'Multi-label: the columns that each hold one label',
  'data.tolerance': "Regression: the error up to which a prediction is right, in the labels' unit or as in `10%`",
  'data.ignore':
    'In a table, the columns that the model does not take; by default a key such as `id`, and the `groups` if the model fits only without them. In masks, the values that are not judged; by default 255, and `[]` for none',
  'data.colours': 'Segmentation: the colour of each value from 0, as in `[[0, 0, 0], [128, 64, 128]]`',
  'data.masks': 'Segmentation: the folder of masks, where it is not found',
  'data.minIou': 'The least overlap at which an object or a region is found',
  'data.minArea':
    "Segmentation: the least share of a picture's judged pixels that makes a false alarm. Lower it for tiny defects",
  'data.classMap':
    "Detection and segmentation: the model's class for a class of the data, by name or number. `null` leaves a class out",
  'data.background':
    "Segmentation: the model's class that is no region, by name or number. `false` makes every class a region",
  'data.labelsFile': 'The labels of an IDX or `.npy` file, where they do not lie beside it',
  'data.imageColumn': 'The column or array with the pictures, where it has no usual name',
  'data.mirror': 'Lets hardening mirror half of the training images, which suits photos and not digits',
  'data.bitDepth': 'How many bits of a 16-bit picture are in use, from 8 to 16',
  'data.cifarLabels': 'Which labels of CIFAR-100 are read, by default `fine`',
  'data.images':
    "Detection: the folder of the pictures of a COCO file or of VOC's `Annotations`. For COCO it may hold a folder for each split",
  'data.missingLabels':
    'Detection: with `background`, a picture without a YOLO or VOC label file has no objects. By default it is an error',
  'data.clipBoxes': 'Detection: clips boxes that reach far outside their picture, as those of CrowdHuman and MOT do',
  'data.textColumns':
    'The column with the text, or the two of a pair. Usual names such as `text`, `sentence`, `premise` and `hypothesis` are found',
  'data.header':
    'For text, the names of all the columns of a file without a header. For a table, whether the first row holds names',
  'data.task':
    "Which list to read of a JSON file with several, as AdvGLUE's. The default for single sentences is `sst2`",
  'data.columns':
    'The names of the columns, for a file without them. By default they come from a C4.5 `.names` file beside it, or are `column 1`, `column 2` and so on',
  'data.immutable': 'Columns that never change',
  'data.categorical': 'Columns of numbers that are codes. Text and 0/1 columns are categories anyway',
  'data.oneHot':
    'Lists of columns that hold one category, as `[[red, green, blue]]`. Neighbouring 0/1 columns are found if each row has one 1, or if they share a stem and each has at most one',
  'data.units':
    'The units of columns, as `{ height: cm }`, for the incident `unit`. A name such as `weight_kg` gives one too',
  'data.rules': "Comparisons that a change must keep true, as `['years_worked < age']`",
  'data.edges': 'The edge list, if it does not lie beside the nodes under such a name',
  'data.splits': 'A table with the columns `id` and `split`. The default is `splits.csv` beside the nodes',
  'data.idColumn': "The column with the nodes' ids, if it is not `id`",
  'data.queries': 'The file of queries, where it has no usual name',
  'data.documents': 'The file of documents, where it has no usual name',
  'data.candidates': "A first stage's run, in one file or several. Without it, BM25 finds the candidates",
  'data.depth': "How many of each query's candidates are ranked: by default 20, or all of a table of pairs",
  'data.queryColumn': 'In a table of pairs, the column with the query',
  'data.documentColumn': 'In a table of pairs, the column with the document',
  require: 'The limits for a pass or a fail',
  'require.maxFlipRate': 'The highest flip rate that any recipe may have',
  'require.minCleanAccuracy': 'The least accuracy with no change. It needs labels',
  'require.minRobustAccuracy': 'The least share of samples that are right when clean and under every challenge',
  'require.eachClass': 'Any of the three limits, for each class',
  'require.eachGroup': 'Any of the three limits, for each value of each column of `data.groups`',
  'require.slices': 'A list of slices, each with any of the three limits',
  'require.slices.class': "The class of the slice's samples",
  'require.slices.size': 'Detection: the size of its objects',
  'require.slices.where': 'The values that its samples have in columns of `data.groups`',
  search: 'How recipes are searched for and confirmed',
  'search.mode': '`per-sample` also looks for a flip of each held-out sample',
  'search.strategy': '`random` draws recipes without breeding',
  'search.objective':
    'For models, `disparity` looks for changes that hurt one subgroup most. For agents, the default is `separation` with two or more, and `frontier` with one, with `harden` or with a `challenger`',
  'search.generations':
    'The search ends here or at `queries`, or after 20 generations without a valid change. Agents have 6 by default, or 8 on your own tasks',
  'search.queries':
    "A cap on one search's queries. The default is 60,000 / 5,000 for images and 6,000 for text, or none if `generations` is set. Finalists, confirmation and curves are counted apart",
  'search.patience':
    'The search ends after so many queries without a gain. The default is 20,000 / 1,600 for images, in a run that states no budget and compares nothing',
  'search.population': 'New recipes in a generation',
  'search.minFidelity': 'The height of the fidelity gate. Once you set it, it holds for every recipe',
  'search.gate': 'Which recipes are gated. By default the conditions decide',
  'search.exclude': 'Operators or families that are left out. Task families are surveyed all the same',
  'search.select': 'Lets recipes select samples. The best of each sort gets a place among the finalists',
  'search.maxLength':
    'The most operators in a recipe. Under your own conditions the default is as many as they list, up to 12',
  'search.firstSamples':
    'The samples that a new recipe meets. For images and text the default is 8, or 16 for `random`, and 48 for `disparity` or without racing. On your own agent tasks it is 3',
  'search.maxSamples': 'The most samples that a recipe meets in the search. On your own agent tasks the default is 27',
  'search.repair': 'Scales new recipes to the edge of the gate. Unless the domain turns it off, it is on for `genetic`',
  'search.racing': 'Gives the promising recipes more samples, by successive halving',
  'search.phylogeny': "Estimates a recipe's results from its relatives. It is on by default with several models",
  'search.surrogate': 'Screens proposals with a Gaussian process before they are queried',
  'search.collectives': 'Splits the population into four parts by family',
  'search.weights': 'The weights of the fitness',
  'search.weights.challenge': 'Of how much harm a recipe does',
  'search.weights.diversity': 'Of how much it differs from the archive',
  'search.weights.complexity': 'Of its length, which counts against it',
  'search.weights.novelty': 'Of how much it differs from recent recipes and from `novelAgainst`',
  'search.adaptiveWeights': 'Moves weight from challenge to diversity while diversity is below `targetDiversity`',
  'search.targetDiversity': 'The mean diversity that adaptive weights aim at',
  'search.selection': 'How parents are chosen',
  'search.tournamentSize': 'A larger tournament favours the fit more',
  'search.rankPressure': 'The same for `rank`, from 1 to 2',
  'search.crossoverRate': 'The share of children with two parents',
  'search.elites': 'How many of the strongest recipes always survive',
  'search.finalists': 'The most challenges in a collection',
  'search.finalistSamples':
    'Search samples on which finalists are pruned and ordered. The default for images is 500 / 100',
  'search.confirmSamples':
    "Held-out samples for a challenge's figures. The default is 5,000 / 500 for images, 500 for text, 10,000 for tables and graphs, 300 for retrieval, and 100 on your own agent tasks",
  'search.curveQueries':
    "The queries for one model's curves, by default as many as the search may take. 0 leaves them out",
  'search.huntSamples': 'The held-out samples of a per-sample search. The default for images is 1,000 / 100',
  'search.queriesPerSample': 'The most queries for each of them',
  'search.control': 'Also runs random recipes with as many queries, and compares',
  'search.startFrom': 'Exported collections whose recipes are tried first',
  'search.novelAgainst': 'Exported collections that novelty is measured against. Give `weights.novelty` a value too',
  'search.generative': "Has recipes move a generator's latent codes and not pixels",
  'search.generative.generator': 'The model that draws a picture from a code',
  'search.generative.encoder': "The model that gives a picture's code. It is required if the generator takes no class",
  'search.generative.referee': 'The classifier that says whether a picture still has its class',
  'search.generative.refereeInput':
    "The referee's `mean`, `std`, `size` and other keys of a model. By default they are detected",
  'search.generative.pixels': "The generator's range: 0 to 1, -1 to 1, or 0 to 255. By default it is detected",
  'search.generative.keepDetail': "With an encoder, `false` replaces the sample by the generator's picture",
  'search.generative.axes':
    "The most axes to search along. Those with under a tenth of the first one's deviation are left out",
  'search.generative.radius': 'The longest move, in standard deviations',
  'search.generative.bound': 'The furthest that a moved code may lie from the mean, by default √axes + 2',
  'search.edit': 'Which text of a pair is open to change. The other stays byte for byte',
  'search.maxChangedShare': "The share of a text's words that may change",
  'search.similarityModel':
    'The sentence encoder of the gate, in ONNX. The default is `Xenova/all-MiniLM-L6-v2` (90 MB). If you name another, the English guard and masked model are left out',
  'search.paraphrase': 'Sequence-to-sequence models that a sentence passes through in turn',
  'search.paraphrasePrompts': 'What is put before the sentence for each of them',
  'search.maskedModel': 'The model of the operator `in-context`, or `false`. The default is `distilbert-base-uncased`',
  'search.guardModel':
    'The entailment model that guards the label, or `false`. The default is `cross-encoder/nli-MiniLM2-L6-H768`. A masked model and a writer need one',
  'search.writer': 'An agent that rewords texts or tasks. Your texts are sent to it',
  'search.maxColumns': 'The most columns that a plausible change touches',
  'search.maxMove': 'The most standard deviations by which it moves a number',
  'search.nearRealRows': 'Whether a plausible row also has to lie near real rows',
  'search.diagnose': 'Ends the run with the findings on columns and rows',
  'search.maxEdgeShare': 'Edges that may be added or removed, as a share of all',
  'search.maxFeatureShare': 'Feature values that may change, as a share of those that are not 0',
  'search.maxInjectedNodes':
    'New nodes, by default 0.75% of all. On Cora that is the 20 of the Graph Robustness Benchmark',
  'search.maxInjectedEdges': 'The edges of each new node',
  'search.attackedDocuments': 'How many irrelevant candidates of a query are changed',
  'search.challenger': "An agent that writes programs in place of the evolver's variants",
  harden: 'Retrains the model. `harden: true` takes all the defaults',
  'harden.rounds': 'How many retrainings',
  'harden.epochsPerRound':
    'Passes over `data.train`. It may be a fraction. Where no default is listed, it is as many as make 200 steps, but from 2 to 25',
  'harden.controls': 'The arms that are trained beside the evolved one',
  'harden.maxCleanDrop': 'The clean accuracy that hardening may lose on the search split. It aims at a third of that',
  'harden.maxMinutes':
    "No round starts once the rounds' searches and trainings have taken this long. Pauses, controls and the final evaluation do not count",
  'harden.patience': 'Hardening ends after so many rounds that lower the best flip rate by less than `minGain`',
  'harden.minGain': 'See `patience`',
  'harden.learningRate': "Relative to each tensor's size. Where no default is listed, it is fitted to the model",
  'harden.batchSize': 'Samples in a training step',
  'harden.changedShare': 'The share of each batch that is changed',
  'harden.evolvedShare':
    'The share of the recipes that are evolved and not random. A higher one trains more on the worst cases, and less on all else',
  'harden.views': 'Changes that are drawn for a sample, of which the hardest is trained on',
  'harden.distillation':
    "The weight of agreeing with your own model's clean answer, which keeps clean accuracy. Where no default is listed it is 10, or 0 with another `loss`. Lower it to learn more from new labelled data",
  'harden.anchor':
    "After each round, the weights move this share of the way back to your own model's. Where no default is listed, it is chosen on the search split",
  'harden.checkpointSeconds': 'The most training that a crash can lose',
  'harden.loss':
    'What is trained for. `fragility` weighs confident errors more, and the PIAT losses are meant for rankers',
  'harden.naturalShare': "Under PIAT, the weight of the clean samples' loss",
  'harden.trains':
    'With `tokens`, only the embeddings of the tokens that changes bring in are trained. With `all`, the layers are too',
  'harden.tokenRate':
    "The longest step of a token's embedding, as a share of a typical one's length. 0 trains all weights alike",
  'harden.ridge':
    'A penalty on the weights. The default is 5 over the number of training rows with `loss: fragility`, and otherwise 0',
  'harden.method': 'How the first agent adapts: by worked examples in its prompt, or by its `trainer` command',
  'harden.examplesPerRound': 'Worked examples that a round adds for each family',
  'harden.maxExamples': 'The most of them. The oldest give way',
  'harden.advice': "Also tries the agent's own advice in its prompt",
  'harden.trainSamples': 'Worked examples for the trainer in each round',
  evaluation: 'The final evaluation. It always follows `harden`, and `evaluation: true` asks for it in any other run',
  'evaluation.samples': 'Held-out samples for each corruption and severity. The default for images is 1,000 / 100',
  'evaluation.corruptions': "Runs the domain's outside suite, which for images is the common corruptions",
  'evaluation.outside': 'Further labelled data sets, read as `data.test` is. Every model gets its accuracy on each',
  'evaluation.attackSamples':
    'Held-out samples for the attack. The default for images is 200 / 25, and 0 leaves it out',
  'evaluation.attackQueries': "The attack's queries for each sample",
  'evaluation.corruptionsFolder': 'The published CIFAR-10-C or ImageNet-C files',
  'evaluation.attackEpsilon': 'The L∞ bound of the Square attack, in levels of 255',
  tasks: 'The tasks of agents',
  'tasks.families': 'The families of generated tasks, by default all six',
  'tasks.ranges': 'Narrows or fixes genes, as in `{ reasoning: { numbers: [1, 4], named: 0 } }`',
  'tasks.survey': 'Random tasks of each family. Of your own tasks, 200 are drawn by default',
  'tasks.threshold': 'The success rate that divides the regions of a capability map',
  'tasks.checks': 'Fresh tasks for each region of each map',
  'tasks.environment': "The environment with your tools: a name in the worker's file of them, or `orders`",
  'tasks.grader': 'The grader of your tasks that name none',
  'tasks.judge': 'The agent that grades for the grader `judge`',
  'tasks.trials': 'How often each of your tasks is played unchanged, by default 2. It is the k of pass^k',
  'tasks.maxTurns': 'An agent that has not finished after so many turns has failed. The default is 24',
  budget: 'What a run of agents may spend',
  'budget.tokens': 'For all agents together, prompts included',
};
