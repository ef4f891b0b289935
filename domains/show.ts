import type { Overlay, Shown } from '../core/samples/shown.js';
import type { StoredModel } from '../core/samples/target.js';
import type { Predictor } from './preprocess.js';
import type { Resources } from './resources.js';

type Parsed<Sample> = { sample: Sample } | { unreadable: string };

/** An exported collection has a file for each sample. */
export interface FileFormat<Sample, View> {
  kind: 'files';
  extension: string;
  mediaType: string;
  render(sample: Sample): Promise<Uint8Array>;
  parse(bytes: Uint8Array, view: View): Promise<Parsed<Sample>>;
  /** How much memory a sample takes. */
  bytesOf(sample: Sample): number;
}

export interface SampleRecord {
  /** JSON values, each column of one type. A name that the collection has a use for, such as `label`, gets a prefix. */
  columns: Record<string, unknown>;
  /** JSON that many samples have in common, such as their graph's changes. One object is saved, and read, once. */
  shared?: object;
}

/** An exported collection has a line of JSON for each sample. */
export interface RecordFormat<Sample, View> {
  kind: 'records';
  toRecord(sample: Sample, view: View): SampleRecord;
  /** The record comes from a file that anyone may have edited. */
  fromRecord(record: SampleRecord, view: View): Parsed<Sample>;
}

/** Samples as they leave aeb: in a report, and in an exported collection. */
export interface Presenter<Sample = unknown, View = unknown, Own = Predictor<Sample>> {
  /** A sample before and after a change, for the report and for review. */
  beforeAndAfter(
    clean: Sample,
    changed: Sample,
    view: View,
    resources: Resources,
    predictor: () => Promise<Own>,
    overlays?: [Overlay, Overlay],
  ): Promise<[Shown, Shown]>;
  format: FileFormat<Sample, View> | RecordFormat<Sample, View>;
  /** The view as an export carries it, where the stored one may hold data that must not be passed on. */
  exportedView?(view: View, resources: Resources): Promise<View>;
  /** An export copies the artifacts that the view names, but for these `hf:` models, which a replay fetches on need. */
  fetchable?(view: View): { source: string; stored: StoredModel }[];
}
