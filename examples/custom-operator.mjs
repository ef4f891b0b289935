// An operator of your own. Start the worker with AEB_OPERATORS=examples/custom-operator.mjs; see docs/extending.md.

/** A line-scan camera with a few weak sensor elements, each of which leaves a dark column. */
const weakColumns = {
  name: 'weak_columns',
  family: 'sensor',
  parameters: [
    { name: 'darkening', unit: '%', min: 0, max: 60, weakest: 0 },
    { name: 'share', unit: '% of the columns', min: 5, max: 25 },
  ],
  resembles: ['impulse_noise'],
  describe: ({ darkening, share }) => `darken ${Math.round(share)}% of the columns by ${Math.round(darkening)}%`,
  prepare({ darkening, share }, { width, height, channels }) {
    const gain = 1 - darkening / 100;
    return (pixels, { random }) => {
      for (let x = 0; x < width; x++) {
        // One draw for each column, whatever the parameters: a larger share keeps the columns of a smaller one.
        if (!random.chance(share / 100)) continue;
        for (let y = 0; y < height; y++) {
          for (let channel = 0; channel < channels; channel++) pixels[(y * width + x) * channels + channel] *= gain;
        }
      }
    };
  },
};

export default [weakColumns];
