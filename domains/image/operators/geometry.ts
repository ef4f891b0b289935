import { signedStrength } from './parameters.js';
import type { GeometryOperator } from './types.js';
import { bySign, figure, percent } from './words.js';

// Each operator sets its own part of the motion and appears once in a recipe, so these ranges are also the totals.

const zoom: GeometryOperator = {
  name: 'zoom',
  family: 'geometry',
  ungated: true,
  order: 1,
  parameters: [signedStrength('width', '%', 10), signedStrength('height', '%', 10)],
  resembles: ['elastic_transform'],
  describe: ({ width, height }) =>
    `scale to ${figure(100 + width)}% of the width by ${figure(100 + height)}% of the height`,
  motion: ({ width, height }) => ({ scaleX: 1 + width / 100, scaleY: 1 + height / 100 }),
};

const rotate: GeometryOperator = {
  name: 'rotate',
  family: 'geometry',
  ungated: true,
  order: 2,
  parameters: [signedStrength('angle', 'degrees clockwise', 15)],
  resembles: ['elastic_transform'],
  describe: ({ angle }) => `rotate ${figure(angle)}° ${bySign(angle, 'anticlockwise', 'clockwise')}`,
  motion: ({ angle }) => ({ degrees: angle }),
};

const shift: GeometryOperator = {
  name: 'shift',
  family: 'geometry',
  ungated: true,
  order: 3,
  parameters: [signedStrength('right', '% of the width', 10), signedStrength('down', '% of the height', 10)],
  resembles: ['elastic_transform'],
  describe: ({ right, down }) =>
    `shift ${percent(right)} ${bySign(right, 'left', 'right')} and ${percent(down)} ${bySign(down, 'up', 'down')}`,
  motion: ({ right, down }) => ({ shiftX: right / 100, shiftY: down / 100 }),
};

export const geometryOperators = [zoom, rotate, shift];
