import type { ParameterSpec } from '../../../../core/recipes/operator.js';
import { strength } from './parameters.js';
import type { GeometryDefinition } from './types.js';
import { bySign, figure, listed, percent } from './words.js';

// Each operator sets its own part of the motion and appears once in a recipe, so these ranges are also the totals.

const flip = (name: string): ParameterSpec => ({ name, unit: '0 or 1', min: 0, max: 1, integer: true, weakest: 0 });

const mirror: GeometryDefinition = {
  name: 'mirror',
  parameters: [flip('horizontal'), flip('vertical')],
  resembles: [],
  describe({ horizontal, vertical }) {
    const ways = [horizontal >= 0.5 && 'left to right', vertical >= 0.5 && 'top to bottom'].filter(
      (way) => way !== false,
    );
    return ways.length > 0 ? `mirror ${listed(ways)}` : 'leave unmirrored';
  },
  motion: ({ horizontal, vertical }) => ({ mirrorX: horizontal >= 0.5, mirrorY: vertical >= 0.5 }),
};

const zoom: GeometryDefinition = {
  name: 'zoom',
  parameters: [strength('width', '%', [-10, 10], [-75, 300]), strength('height', '%', [-10, 10], [-75, 300])],
  resembles: ['elastic_transform'],
  describe: ({ width, height }) =>
    `scale to ${figure(100 + width)}% of the width by ${figure(100 + height)}% of the height`,
  motion: ({ width, height }) => ({ scaleX: 1 + width / 100, scaleY: 1 + height / 100 }),
};

const scale: GeometryDefinition = {
  name: 'scale',
  parameters: [strength('change', '%', [-20, 30], [-75, 300])],
  resembles: ['elastic_transform'],
  describe: ({ change }) => `make the subject ${percent(change)} ${bySign(change, 'smaller', 'larger')}`,
  motion: ({ change }) => ({ scale: 1 + change / 100 }),
};

const rotate: GeometryDefinition = {
  name: 'rotate',
  parameters: [strength('angle', 'degrees clockwise', [-15, 15], [-180, 180])],
  resembles: ['elastic_transform'],
  describe: ({ angle }) => `rotate ${figure(angle)}° ${bySign(angle, 'anticlockwise', 'clockwise')}`,
  motion: ({ angle }) => ({ degrees: angle }),
};

const shift: GeometryDefinition = {
  name: 'shift',
  parameters: [
    strength('right', '% of the width', [-10, 10], [-50, 50]),
    strength('down', '% of the height', [-10, 10], [-50, 50]),
  ],
  resembles: ['elastic_transform'],
  describe: ({ right, down }) =>
    `shift ${percent(right)} ${bySign(right, 'left', 'right')} and ${percent(down)} ${bySign(down, 'up', 'down')}`,
  motion: ({ right, down }) => ({ shiftX: right / 100, shiftY: down / 100 }),
};

const perspective: GeometryDefinition = {
  name: 'perspective',
  // Beyond 45° each way, the horizon of the picture's plane would come into view.
  parameters: [
    strength('yaw', 'degrees from the right', [-25, 25], [-45, 45]),
    strength('pitch', 'degrees from above', [-25, 25], [-45, 45]),
  ],
  resembles: ['elastic_transform'],
  describe: ({ yaw, pitch }) =>
    `view from ${figure(yaw)}° to the ${bySign(yaw, 'left', 'right')} and ${figure(pitch)}° ${bySign(pitch, 'below', 'above')}`,
  motion: ({ yaw, pitch }) => ({ yaw, pitch }),
};

const lensDistortion: GeometryDefinition = {
  name: 'lens_distortion',
  // Below a third, the corners would fold over.
  parameters: [strength('barrel', '% in the corners', [-10, 25], [-30, 100])],
  resembles: ['elastic_transform'],
  describe: ({ barrel }) => `add ${percent(barrel)} of ${bySign(barrel, 'pincushion', 'barrel')} distortion`,
  motion: ({ barrel }) => ({ barrel: barrel / 100 }),
};

/** In the order in which they apply within the one resampling, whatever the order of the steps. */
export const geometryOperators = [mirror, zoom, scale, rotate, shift, perspective, lensDistortion];
