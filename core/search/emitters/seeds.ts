import { type Emitter, withoutParents } from './emitter.js';

/** The user's own recipes, and up to half a population of an earlier search's. */
export const seeds: Emitter = ({ injected, inherited, space }) => ({
  extra: injected.map((recipe) => withoutParents(recipe, 'injected')),
  fixed: inherited
    .slice(0, Math.floor(space.settings.population / 2))
    .map((recipe) => withoutParents(recipe, 'inherited')),
});
