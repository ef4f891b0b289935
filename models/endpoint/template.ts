// Any HTTP service that takes JSON. It gets decoded samples, and does its own preprocessing.

import type { Feeds } from '../../core/samples/target.js';
import { chunks, range } from '../../core/util/arrays.js';
import { UserError } from '../../core/util/errors.js';
import { hashOf } from '../../core/util/hash.js';
import { batchSize } from '../decoded.js';
import type { DecodedBatch } from '../model.js';
import { call, concurrently, jsonIn, wrongReply } from './calls.js';
import { answersIn, valueAt } from './reply-paths.js';
import { bodyOf, fillingOf } from './request-template.js';
import { type SameModelCheck, shownVersion } from './same-model.js';
import { type EndpointSettings, endpointNamed, IN_THE_FILE } from './settings.js';

export interface StoredTemplate {
  /** Of the settings that decide what the answers mean. They may hold a secret, and so are not stored themselves. */
  hash: string;
  classes?: string[];
}

export function templateHash({ request, scores, labels, boxes }: EndpointSettings): string {
  return hashOf({ request, scores, labels, boxes });
}

export function templateAnswer(
  name: string,
  stored: StoredTemplate,
  checkSame: SameModelCheck,
): (batch: DecodedBatch) => Promise<Feeds[]> {
  return async (batch) => {
    const endpoint = await endpointNamed(name);
    const { settings, key } = endpoint;
    if (templateHash(settings) !== stored.hash) {
      throw new UserError(
        `The "request" or the paths of the endpoint "${name}" have changed since this run began. Undo that ${IN_THE_FILE} and use "aeb retry ID", or start a new run.`,
      );
    }
    const template = { name, key, request: settings.request, isBatch: settings.batch !== undefined };
    const requests = chunks(range(batchSize(batch)), settings.batch ?? 1);
    const answers = await concurrently(endpoint, requests, async (samples, signal) => {
      const body = JSON.stringify(bodyOf(template, await Promise.all(samples.map((each) => fillingOf(batch, each)))));
      const request = { url: new URL(settings.url), headers: { 'content-type': 'application/json' }, body };
      const reply = jsonIn(endpoint, (await call(endpoint, request, { signal })).body);
      const own = answersIn(endpoint, reply, samples.length, stored.classes);
      if (settings.modelVersion) {
        const version = valueAt(reply, settings.modelVersion);
        if (version === undefined)
          throw wrongReply(endpoint, `has nothing at "${settings.modelVersion}"`, 'Correct its "modelVersion"');
        await checkSame('its version', shownVersion(endpoint, version));
      }
      for (const { scores, boxes } of own)
        if (!boxes) await checkSame('its number of scores', String(scores.data.length));
      return own;
    });
    return answers.flat();
  };
}
