// The task's settings in a replay: the collection's, but for those that the user states.
import type { RunConfig } from '../../core/config/schema.js';
import type { GivenConfig } from '../../engine/config-file.js';
import { type Fields, isObject } from '../../files/json.js';
import { taskOf } from '../../tasks/index.js';
import type { Collection } from '../format/manifest.js';

const picked = (fields: Fields, keys: string[]): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => keys.includes(key)));

/** For each model, without the defaults that the config has filled in. */
export function statedSettings(given: GivenConfig, config: RunConfig): Fields[] {
  const written = given.inFull({ modelKey: 'path', pathKeys: [] });
  return config.models.map((model, place) => {
    const keys = [[written.models].flat()[place], written.data].filter(isObject).flatMap(Object.keys);
    return picked((taskOf(config).settings?.given(model, config.data) ?? {}) as Fields, keys);
  });
}

/** `other` describes a model that is not the collection's own. Undefined in a task without settings. */
export function settingsOf(collection: Collection, stated: Fields, other?: { hasSameOutputs: boolean }): unknown {
  const { settings, options } = taskOf({ domain: collection.domain, task: collection.task });
  if (!settings) return undefined;
  // The schema drops every other key, so nothing that a collection names is ever loaded.
  const own = settings.schema.parse(collection.settings);
  const inherited = other && settings.carryOver ? settings.carryOver(own, { ...other, ...collection }) : own;
  if (Object.keys(stated).length === 0) return inherited;
  // What the run worked out from its settings is worked out anew.
  return { ...picked(inherited as Fields, Object.keys({ ...options.model, ...options.data })), ...stated };
}

/** The keys of `data` say what a right answer is, so two models compare only under the same ones. */
export function criterionOf(collection: Collection, stated: Fields): { criterion?: Fields } {
  const { settings, options } = taskOf(collection);
  if (!settings) return {};
  const criterion = picked(settingsOf(collection, stated) as Fields, Object.keys(options.data ?? {}));
  return { criterion: JSON.parse(JSON.stringify(criterion)) };
}
