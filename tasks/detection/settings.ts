import { z } from 'zod';

export const FORMATS = ['yolov5', 'yolov8', 'yolox', 'detr', 'detr-sigmoid'] as const;
export const BOX_ORDERS = ['xyxy', 'yxyx', 'xywh', 'cxcywh'] as const;

const share = z.number().gt(0).lt(1);

/** Keys of a model. */
export const modelOptions = z.object({
  /** The least score at which the user acts on a detection. */
  confidence: share.default(0.25),
  nmsIou: share.default(0.65),
  /** These two only where the outputs do not show them. */
  format: z.enum(FORMATS).optional(),
  boxOrder: z.enum(BOX_ORDERS).optional(),
});

/** It goes with the model's files and is no part of the settings, so that no collection names code. */
export const decoderOption = z.object({ decoder: z.string().min(1).optional().meta({ path: true, code: true }) });

/** Keys of `data`. */
export const dataOptions = z.object({
  /** The least overlap at which a detection finds an object. */
  minIou: share.default(0.5),
  /** The model's class, by name or number, for a class of the data. Null leaves the class out. */
  classMap: z.record(z.string(), z.union([z.string(), z.number().int().min(0), z.null()])).optional(),
});

export const settingsSchema = modelOptions.extend(dataOptions.shape).extend({
  /** The model's classes that the data has labels for. Its other detections are neither right nor wrong. */
  classes: z.array(z.number().int().min(0)).optional(),
});

export type DetectionSettings = z.output<typeof settingsSchema>;
