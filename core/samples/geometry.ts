/** As shares of the width and the height, from the top left corner. Beyond 0 to 1 it is outside the frame. */
export type Point = [x: number, y: number];

/** How a change has moved a sample's content. Nothing is computed until a point is asked for. */
export interface Geometry {
  /** Where a point of the clean sample is in the changed one: the way of a box or a keypoint. */
  forward(point: Point): Point;
  /** Where a point of the changed sample comes from: the way to resample a mask. */
  backward(point: Point): Point;
}
