// Changes that lie apart from the common corruptions and from the operators, to test what training has not met. The
// first five follow the descriptions of CIFAR-10-C-bar (Mintun et al., 2021), with our own code and strengths.
import { range } from '../../../../core/util/arrays.js';
import type { Random } from '../../../../core/util/random.js';
import { resample } from './elastic.js';
import { layerOf, mapChannels, mirror, type Raster } from './raster.js';

/** `strength` runs from 0 to 1. Lengths are shares of the picture's side, so one rule serves every size. */
type Change = (picture: Raster, strength: number, random: Random) => Raster;

const sideOf = ({ width, height }: Raster): number => Math.sqrt(width * height);
const TURN = 2 * Math.PI;

function painted(picture: Raster, level: number, opacityAt: (x: number, y: number) => number): Raster {
  const { data } = layerOf(picture, opacityAt);
  return mapChannels(picture, (value, pixel) => value + (level - value) * data[pixel]);
}

/** Each pixel reads the picture turned about the middle of its cell, by an angle that follows from its distance. */
function turnedInCells(picture: Raster, cells: number, angleAt: (cell: number, distance: number) => number): Raster {
  const [across, down] = [picture.width / cells, picture.height / cells];
  const source = (x: number, y: number): [number, number] => {
    const [column, row] = [Math.floor((x + 0.5) / across), Math.floor((y + 0.5) / down)];
    const [u, v] = [(x + 0.5) / across - column - 0.5, (y + 0.5) / down - row - 0.5];
    const angle = angleAt(row * cells + column, 2 * Math.hypot(u, v));
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return [(column + 0.5 + u * cos - v * sin) * across - 0.5, (row + 0.5 + u * sin + v * cos) * down - 0.5];
  };
  const sources = range(picture.width * picture.height).map((at) =>
    source(at % picture.width, Math.floor(at / picture.width)),
  );
  const along = (axis: number) => (x: number, y: number) => sources[y * picture.width + x][axis];
  return resample(picture, mirror, along(0), along(1));
}

const twirl: Change = (picture, strength, random) => {
  const angles = range(9).map(() => 2.4 * strength * random.pick([-1, 1]));
  return turnedInCells(picture, 3, (cell, distance) => angles[cell] * Math.max(0, 1 - distance) ** 2);
};

const ripple: Change = (picture, strength, random) => {
  const [side, phases] = [sideOf(picture), [random.next(), random.next()]];
  const wave = (at: number, phase: number): number =>
    0.035 * side * strength * Math.sin(TURN * ((4 * at) / side + phase));
  return resample(
    picture,
    mirror,
    (x, y) => x + wave(y, phases[0]),
    (x, y) => y + wave(x, phases[1]),
  );
};

const checkerboardCutout: Change = (picture, strength, random) => {
  const side = sideOf(picture);
  const [reach, square] = [0.36 * side * Math.sqrt(strength), side / 14];
  const [left, top] = [random.between(0.3, 0.7) * picture.width, random.between(0.3, 0.7) * picture.height];
  const angle = random.between(0, TURN);
  return painted(picture, 128, (x, y) => {
    const u = (x - left) * Math.cos(angle) + (y - top) * Math.sin(angle);
    const v = (y - top) * Math.cos(angle) - (x - left) * Math.sin(angle);
    return Math.max(Math.abs(u), Math.abs(v)) < reach ? (Math.floor(u / square) + Math.floor(v / square)) & 1 : 0;
  });
};

const lines: Change = (picture, strength, random) => {
  const side = sideOf(picture);
  const drawn = range(Math.round(9 * strength)).map(() => {
    const angle = random.between(0, TURN);
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return { cos, sin, offset: cos * random.between(0, picture.width) + sin * random.between(0, picture.height) };
  });
  const reach = Math.max(0.8, side / 50);
  return painted(picture, 255 * random.int(2), (x, y) =>
    Math.max(0, ...drawn.map(({ cos, sin, offset }) => 1 - Math.abs(cos * x + sin * y - offset) / reach)),
  );
};

/** The picture whitens except inside a few stars. */
const inverseSparkles: Change = (picture, strength, random) => {
  const side = sideOf(picture);
  const stars = range(5).map(() => ({
    left: random.between(0.15, 0.85) * picture.width,
    top: random.between(0.15, 0.85) * picture.height,
    phase: random.between(0, TURN),
  }));
  return painted(picture, 255, (x, y) => {
    const shown = stars.map(({ left, top, phase }) => {
      const reach = side * (0.26 + 0.14 * Math.cos(7 * Math.atan2(y - top, x - left) + phase));
      return 3 * (1 - Math.hypot(x - left, y - top) / reach);
    });
    return 0.75 * strength * (1 - Math.min(1, Math.max(0, ...shown)));
  });
};

/** Dark or light parts grow into their surroundings, as ink does. */
const spreading =
  (pick: (one: number, other: number) => number): Change =>
  (picture, strength) => {
    const { width, height, channels } = picture;
    // A pixel is the least that shows in a small picture, and the same share would blot a photo out.
    const reach = Math.min(sideOf(picture) / 32, Math.max(1, sideOf(picture) / 90)) * strength;
    let spread = picture;
    for (let done = 0; done < reach; done++) {
      const [before, share] = [spread, Math.min(1, reach - done)];
      spread = mapChannels(before, (value, pixel, channel) => {
        const [x, y] = [pixel % width, Math.floor(pixel / width)];
        const at = (right: number, down: number): number =>
          before.data[(mirror(y + down, height) * width + mirror(x + right, width)) * channels + channel];
        return value + share * (pick(value, pick(pick(at(-1, 0), at(1, 0)), pick(at(0, -1), at(0, 1)))) - value);
      });
    }
    return spread;
  };

const turnedTiles: Change = (picture, strength, random) => {
  const angles = range(64).map(() => (random.chance(0.3 * strength) ? ((1 + random.int(3)) * TURN) / 4 : 0));
  return turnedInCells(picture, 8, (cell) => angles[cell]);
};

export const UNSEEN_SEVERITIES = 3;

/** A run that has one of the operators in `resembledBy` counts the change as seen. No operator resembles the last four. */
export const UNSEEN: { name: string; change: Change; resembledBy: string[] }[] = [
  { name: 'twirl', change: twirl, resembledBy: ['elastic'] },
  { name: 'ripple', change: ripple, resembledBy: ['elastic', 'interlace'] },
  { name: 'checkerboard_cutout', change: checkerboardCutout, resembledBy: ['cutout', 'scattered_blocks', 'checker'] },
  { name: 'lines', change: lines, resembledBy: ['bars', 'rain'] },
  { name: 'inverse_sparkles', change: inverseSparkles, resembledBy: [] },
  { name: 'erosion', change: spreading(Math.min), resembledBy: [] },
  { name: 'dilation', change: spreading(Math.max), resembledBy: [] },
  { name: 'turned_tiles', change: turnedTiles, resembledBy: [] },
];
