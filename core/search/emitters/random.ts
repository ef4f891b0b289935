import { randomRecipe, varySelection } from '../variation/genome.js';
import { type Emitter, withoutParents } from './emitter.js';

/** Random operators with random parameters, for the control. */
export const randomRecipes: Emitter = ({ space, random }) => ({
  draw: () => {
    const recipe = randomRecipe(space.operators, space.settings.maxLength, random);
    return withoutParents(varySelection(recipe, space, random), 'random');
  },
});
