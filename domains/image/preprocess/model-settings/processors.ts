// What Hugging Face's image processors do where their file is silent, as of transformers 5.17.

export interface Processor {
  /** How the file's `size` is used. */
  resizing?: 'convnext' | 'levit' | 'poolformer' | 'perceiver' | 'detr' | 'yolos';
  /** Whether a bare number is the shorter side, and not both. */
  isShorterSide: boolean;
  defaults: Record<string, unknown>;
}

const [BILINEAR, BICUBIC] = [2, 3];
const SIGNED = { image_mean: 0.5, image_std: 0.5 };
const IMAGENET = { image_mean: [0.485, 0.456, 0.406], image_std: [0.229, 0.224, 0.225] };
const CLIP = { image_mean: [0.48145466, 0.4578275, 0.40821073], image_std: [0.26862954, 0.26130258, 0.27577711] };

const whole = (size: number, resample: number) => ({ size, resample, do_center_crop: false, crop_size: 224 });
const cropped = (size: number, resample: number, crop_size = 224) => ({
  size,
  resample,
  do_center_crop: true,
  crop_size,
});
const square = (defaults: object, resizing?: Processor['resizing']): Processor => ({
  resizing,
  isShorterSide: false,
  defaults: { ...defaults },
});
const shorter = (defaults: object, resizing?: Processor['resizing']): Processor => ({
  ...square(defaults, resizing),
  isShorterSide: true,
});

const DETR = { size: 800, max_size: 1333, resample: BILINEAR, ...IMAGENET };

const PROCESSORS: Record<string, Processor> = {
  beit: square({ ...whole(224, BICUBIC), ...SIGNED }),
  bit: shorter({ ...cropped(224, BICUBIC), ...CLIP }),
  clip: shorter({ ...cropped(224, BICUBIC), ...CLIP }),
  convnext: shorter({ ...whole(384, BICUBIC), ...SIGNED, crop_pct: 0.875 }, 'convnext'),
  deit: square({ ...cropped(256, BICUBIC), ...SIGNED }),
  detr: shorter(DETR, 'detr'),
  efficientnet: square({ ...whole(346, BICUBIC), ...SIGNED, crop_size: 289, include_top: true }),
  levit: shorter({ ...cropped(224, BICUBIC), ...IMAGENET }, 'levit'),
  mobilenetv1: shorter({ ...cropped(256, BILINEAR), ...SIGNED }),
  mobilenetv2: shorter({ ...cropped(256, BILINEAR), ...SIGNED }),
  mobilevit: shorter({ ...cropped(224, BICUBIC, 256), do_normalize: false, do_flip_channel_order: true }),
  perceiver: square({ ...cropped(224, BICUBIC, 256), ...IMAGENET }, 'perceiver'),
  poolformer: shorter({ ...cropped(224, BICUBIC), ...IMAGENET, crop_pct: 0.9 }, 'poolformer'),
  pvt: square({ ...whole(224, BICUBIC), ...IMAGENET }),
  rtdetr: square({ ...whole(640, BILINEAR), ...IMAGENET, do_normalize: false, do_pad: false }),
  segformer: square({ ...whole(512, BILINEAR), ...IMAGENET }),
  siglip: square({ ...whole(224, BICUBIC), ...SIGNED }),
  vit: square({ ...whole(224, BILINEAR), ...SIGNED }),
  yolos: shorter(DETR, 'yolos'),
};

/** The models that borrow another's processor. */
const BORROWERS: Record<string, string[]> = {
  beit: ['data2vecvision'],
  bit: ['dinov2', 'focalnet', 'hiera'],
  convnext: ['convnextv2', 'cvt', 'regnet', 'resnet'],
  detr: ['conditionaldetr', 'dabdetr', 'deformabledetr', 'tabletransformer'],
  mobilevit: ['mobilevitv2'],
  pvt: ['pvtv2'],
  rtdetr: ['dfine', 'rtdetrv2'],
  vit: ['dinat', 'ijepa', 'swiftformer', 'swin', 'swinv2', 'vitmae', 'vitmsn'],
};

/** By the name of its class, such as `DeiTFeatureExtractor`, or by a `model_type`. */
export function processorNamed(name: string): Processor | undefined {
  const key = name.toLowerCase().replace(/(imageprocessor|featureextractor).*|[_-]/g, '');
  return Object.entries(PROCESSORS).find(([own]) => own === key || BORROWERS[own]?.includes(key))?.[1];
}
