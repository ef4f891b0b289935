import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Geometry, Placement, Point } from '../../../core/samples/geometry.js';
import { flipCount } from '../../../core/samples/parts.js';
import { clamp, range } from '../../../core/util/arrays.js';
import { Random } from '../../../core/util/random.js';
import { changeImages } from '../../../domains/image/change/apply.js';
import { BUILT_IN } from '../../../domains/image/change/operators/index.js';
import { mapClasses } from '../../../tasks/segmentation/class-mapping.js';
import { confusionOf } from '../../../tasks/segmentation/confusion.js';
import { decode } from '../../../tasks/segmentation/decode.js';
import { expectation, judge, scoredAlone } from '../../../tasks/segmentation/judge.js';
import { IGNORED, type Mask, NO_CLASS, packMask, unpackMask } from '../../../tasks/segmentation/mask.js';
import { metrics } from '../../../tasks/segmentation/metrics.js';
import { move } from '../../../tasks/segmentation/move.js';
import { settingsSchema } from '../../../tasks/segmentation/settings.js';
import { maskOf, type Regions, truthOf } from '../../../tasks/segmentation/truth.js';
import { sharedPath, testWithData } from '../../support/shared-data.js';
import { maskWith } from './support.js';

const settings = settingsSchema.parse({ background: 0 });
const SEEDED = { seed: 1, numRuns: 30 };

describe('a stored mask', () => {
  test('comes back pixel for pixel', () => {
    const runs = fc.array(fc.tuple(fc.constantFrom(0, 1, 128, 253, IGNORED), fc.integer({ min: 1, max: 17_000 })), {
      minLength: 1,
      maxLength: 5,
    });
    fc.assert(
      fc.property(runs, (some) => {
        const classes = new Uint8Array(Buffer.concat(some.map(([label, length]) => Buffer.alloc(2 * length, label))));
        const mask = { width: Math.min(60_000, classes.length / 2), height: 2, classes };
        mask.classes = classes.subarray(0, 2 * mask.width);
        const back = maskOf(JSON.parse(JSON.stringify(truthOf(mask))));
        expect(Buffer.compare(back.classes, mask.classes)).toBe(0);
      }),
      SEEDED,
    );
  });

  test('is reduced where it is very large, and refused where it is damaged', () => {
    const packed = packMask({ width: 2048, height: 1024, classes: new Uint8Array(2048 * 1024).fill(1, 2 ** 20) });
    expect(packed.size).toEqual([1024, 512]);
    expect(unpackMask(packed).classes.indexOf(1)).toBe(2 ** 18);
    expect(() => unpackMask({ ...packed, size: [1024, 511] })).toThrow(/damaged/);
    expect(() => unpackMask({ ...packed, runs: 'AAAA' })).toThrow(/damaged/);
  });
});

describe('decoding', () => {
  const decoded = (data: Float32Array | BigInt64Array, shape: number[], placement: Placement, own = settings) =>
    decode({ tensors: { out: { data, shape } }, placement }, own);
  const whole = (width: number, height: number, input: Placement['input'] = [8, 8]): Placement => ({
    sample: [width, height],
    input,
    frame: [0, 0, ...input],
  });

  test('is the argmax of bilinearly resized scores, in either layout', () => {
    const [classes, height, width] = [5, 6, 8];
    fc.assert(
      fc.property(fc.nat(), fc.integer({ min: 7, max: 30 }), fc.integer({ min: 7, max: 30 }), (seed, across, down) => {
        const random = new Random('scores', seed);
        // Class 0 leads in the upper half, so that some cells need no interpolation.
        const planes = Float32Array.from(range(240), (at) => random.int(1e6) / 1e5 - 5 + (at < 24 ? 8 : 0));
        const tap = (i: number, length: number, side: number): [number, number][] => {
          const at = clamp(((i + 0.5) * side) / length - 0.5, 0, side - 1);
          return [
            [Math.floor(at), 1 - (at % 1)],
            [Math.ceil(at), at % 1],
          ];
        };
        const expected = maskWith(across, down, (x, y) => {
          const scores = range(classes).map((c) =>
            tap(y, down, height)
              .flatMap(([row, a]) =>
                tap(x, across, width).map(([column, b]) => a * b * planes[(c * height + row) * width + column]),
              )
              .reduce((a, b) => a + b),
          );
          return scores.indexOf(Math.max(...scores));
        });
        const interleaved = planes.map((_, at) => planes[(at % classes) * height * width + Math.floor(at / classes)]);
        const placement = whole(across, down, [32, 24]);
        expect(String(decoded(planes, [1, classes, height, width], placement).classes)).toBe(String(expected.classes));
        expect(String(decoded(interleaved, [1, height, width, classes], placement).classes)).toBe(
          String(expected.classes),
        );
      }),
      { ...SEEDED, numRuns: 10 },
    );
  });

  test('reads one channel as a logit, a probability or class numbers', () => {
    const read = (data: Float32Array | BigInt64Array, own = settings) => [
      ...decoded(data, [1, 2, 2], whole(2, 2), own).classes,
    ];
    expect(read(Float32Array.of(-2, 0.3, 0.6, 4))).toEqual([0, 1, 1, 1]);
    expect(read(Float32Array.of(0, 0.3, 0.6, 1))).toEqual([0, 0, 1, 1]);
    expect(read(Float32Array.of(0, 0.3, 0.6, 1), { ...settings, scores: 'logits' })).toEqual([0, 1, 1, 1]);
    expect(read(BigInt64Array.of(0n, 7n, -1n, 300n))).toEqual([0, 7, NO_CLASS, NO_CLASS]);
    expect(read(Float32Array.of(-2, Number.NaN, 3, 4))).toEqual([0, NO_CLASS, 1, 1]);
  });

  test("leaves a letterbox's padding out, and ignores what a crop hides", () => {
    const rows = BigInt64Array.from(range(16), (at) => BigInt(at >> 2));
    const padded = decoded(rows, [1, 4, 4], { sample: [2, 2], input: [8, 8], frame: [0, 2, 8, 4] });
    expect([...padded.classes]).toEqual([1, 1, 2, 2]);
    const cropped = decoded(rows, [1, 4, 4], { sample: [1, 6], input: [8, 8], frame: [0, -2, 8, 12] });
    expect([...cropped.classes]).toEqual([IGNORED, 0, 1, 2, 3, IGNORED]);
  });

  test('refuses what is no map, and too many classes', () => {
    expect(() => decoded(new Float32Array(1000), [1, 1000], whole(8, 8))).toThrow(/no map of an input of 8x8/);
    expect(() => decoded(new Float32Array(1200), [1, 300, 2, 2], whole(8, 8))).toThrow(/300 classes.*limit of 254/);
  });
});

/** 40 × 40, with bands of these classes and widths from the left, on background. */
function bands(...widths: [label: number, width: number][]): Mask {
  const row = widths.flatMap(([label, width]) => range(width).map(() => label));
  return maskWith(40, 40, (x) => row[x] ?? 0);
}

describe('a change', () => {
  const truth = truthOf(bands([1, 10], [2, 10], [IGNORED, 5]));
  function judged(clean: Mask, changed: Mask, geometry?: Geometry, own: Regions = truth) {
    const confusion = confusionOf(maskOf(own), clean);
    const expected = expectation(own, { confusion }, settings);
    const after = geometry ? move(expected, geometry) : expected;
    const judgement = judge(confusionOf(maskOf(after), changed), after, settings);
    return { ...judgement, flips: flipCount(judge(confusion, own, settings).parts, judgement.parts) };
  }
  const right = bands([1, 10], [2, 10]);

  test('flips a region that falls below the IoU, and the background does not dilute the rate', () => {
    expect(judged(right, bands([1, 5], [0, 5], [2, 10]))).toMatchObject({ passed: true, flips: [0, 2] });
    const lost = judged(right, bands([1, 4], [0, 6], [2, 10]));
    expect(lost).toMatchObject({ passed: false, flips: [1, 2] });
    expect(lost.margin).toBeLessThan(judged(right, bands([1, 7], [0, 3], [2, 10])).margin);
  });

  test('counts a new false alarm, but not an old one, nor one on ignored pixels', () => {
    const alarmed = bands([1, 10], [2, 10], [0, 5], [3, 1]);
    expect(judged(right, alarmed).flips).toEqual([1, 3]);
    expect(judged(alarmed, alarmed)).toMatchObject({ passed: true, flips: [0, 2] });
    expect(judged(right, bands([1, 10], [2, 10], [3, 5])).flips).toEqual([0, 2]);
  });

  test('that gives a region another class is one failure', () => {
    expect(judged(right, bands([3, 10], [2, 10])).parts).toEqual([
      { label: 1, passed: false, takenFor: 3 },
      { label: 2, passed: true },
    ]);
  });

  test('does not count a region that it mostly covers or moves out, however much it enlarges the rest', () => {
    const still = (point: Point): Point => point;
    const covered = judged(right, bands([0, 10], [2, 10]), {
      forward: still,
      backward: still,
      covers: ([x]) => x < 0.15,
    });
    expect(covered).toMatchObject({ passed: true, flips: [0, 1] });
    // The frame shows the columns from 6 to 16, so 4 of the first region's 10 and 6 of the second's.
    const zoom: Geometry = { forward: still, backward: ([x, y]) => [0.15 + x / 4, y] };
    expect(judged(right, bands([1, 16], [2, 24]), zoom).parts.map(({ passed }) => passed)).toEqual([null, true]);
  });

  test('without labels loses no speck of the clean answer', () => {
    const clean = bands([1, 10]);
    clean.classes[39] = 2;
    const { mask } = scoredAlone(clean, settings);
    expect(judged(clean, bands([1, 10]), undefined, mask).flips).toEqual([0, 1]);
    expect(judged(clean, bands([2, 30]), undefined, mask).flips).toEqual([1, 1]);
  });

  test('moves a mask as it moves the pixels', async () => {
    const mask = maskWith(90, 60, (x, y) => Number(x > 15 && x < 50 && y > 10 && y < 35));
    const sample = { width: 90, height: 60, channels: 1 as const, data: mask.classes.map((label) => 60 + 140 * label) };
    const steps = [
      { operator: 'rotate', parameters: { angle: 15 } },
      { operator: 'lens_distortion', parameters: { barrel: 20 } },
    ];
    const [changed] = await changeImages([{ sample, seed: 1, donor: () => sample }], steps, BUILT_IN, 'black');
    const moved = maskOf(move(truthOf(mask), changed.geometry as Geometry));
    const seen = changed.sample.data.map((level) => (level > 130 ? 1 : level > 30 ? 0 : IGNORED));
    const differing = ({ classes }: Mask): number => classes.filter((label, at) => label !== seen[at]).length;
    expect(differing(mask)).toBeGreaterThan(400);
    expect(differing(moved)).toBeLessThan(20);
  });
});

describe('the classes of masks', () => {
  const numberings = (labels: number[], outputs: number): string[] => {
    const first = mapClasses({ labels: labels.map(String), outputs }, undefined);
    return [first, ...(first.others ?? [])].map(({ outputOf }) => String(labels.map((label) => outputOf[label])));
  };

  test("may be numbered as ADE20K's or Cityscapes', but class 0 is not dropped without a reason", () => {
    expect(numberings([0, 1, 2], 3)).toEqual(['0,1,2']);
    expect(numberings([1, 2, 3], 3)).toEqual(['0,1,2']);
    expect(numberings([0, 1, 90], 150)).toEqual(['0,1,90', '255,0,89']);
    expect(numberings([0, 7, 26, 33], 19)).toEqual(['255,0,13,18']);
    expect(() => numberings([0, 38, 75], 21)).toThrow(/"38", "75".*data.classMap/);
  });

  test("are matched by name, by place where no name speaks against it, or as the user's map says", () => {
    const modelClassNames = ['background', 'aeroplane', 'person'];
    const mapped = (names: string[], classMap?: Record<string, string | null>) => ({
      ...mapClasses({ labels: names, dataClassNames: names, outputs: 3, modelClassNames }, classMap).outputOf,
    });
    expect(mapped(['Person', 'background'])).toEqual({ Person: 2, background: 0 });
    expect(mapped(['background', 'airplane', 'person'])).toEqual({ background: 0, airplane: 1, person: 2 });
    expect(() => mapped(['background', 'person', 'airplane'])).toThrow(/"airplane"/);
    expect(mapped(['void', 'foreground'], { void: null, foreground: 'person' })).toEqual({
      void: IGNORED,
      foreground: 2,
    });
    expect(() => mapped(['background', 'man'], { man: 'persno' })).toThrow(/"persno".*person/);
  });
});

test('mIoU pools the pictures, and is over the classes of their masks', () => {
  const predictions = [
    { confusion: confusionOf(bands([1, 10]), bands([1, 10], [3, 10])) },
    { confusion: confusionOf(bands([1, 30]), bands()) },
  ];
  expect(metrics({ predictions })).toEqual({ miou: (30 / 70 + 10 / 40) / 2, pixelAccuracy: 0.5 });
});

testWithData("the metrics of the reference's confusion matrix are scikit-learn's", () => {
  const matrix = JSON.parse(readFileSync(sharedPath('segmentation/reference_confusion.json'), 'utf8')).confusion;
  const confusion = matrix.flatMap((row, truth) => row.map((pixels, predicted) => [truth, predicted, pixels]));
  const { miou, pixelAccuracy } = metrics({ predictions: [{ confusion }] });
  expect([miou.toFixed(4), pixelAccuracy.toFixed(4)]).toEqual(['0.3319', '0.8311']);
});
