/** As shares of the width and the height, from the top left corner. Beyond 0 to 1 it is outside the frame. */
export type Point = [x: number, y: number];

/** How a change has moved or covered a sample's content. Nothing is computed until a point is asked for. */
export interface Geometry {
  /** Where a point of the clean sample is in the changed one: the way of a box or a keypoint. */
  forward(point: Point): Point;
  /** Where a point of the changed sample comes from: the way to resample a mask. */
  backward(point: Point): Point;
  /** Whether the change has covered this point of the changed sample. Absent where it covers nothing. */
  covers?(point: Point): boolean;
}

export type Size = [width: number, height: number];

/** Its edges as shares of a sample's width and height. */
export type Box = [left: number, top: number, right: number, bottom: number];

/** Where a sample lies in a model's input. */
export interface Placement {
  /** Both in pixels. */
  sample: Size;
  input: Size;
  /** In the input's pixels. It reaches beyond the input where the sample is cropped. */
  frame: [left: number, top: number, width: number, height: number];
  /** The model has resized the input itself, so a map of it may have other proportions. */
  isResized?: true;
}
