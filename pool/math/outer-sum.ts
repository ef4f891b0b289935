import { addOuter } from '../../core/statistics/algebra.js';

const AT_ONCE = 6;

/** Adds outer products to a symmetric matrix. Dense ones go in six to a pass, which is several times as fast. */
export class OuterSum {
  private readonly vectors: Float64Array[];
  private readonly factors = new Float64Array(AT_ONCE);
  private waiting = 0;

  constructor(
    private readonly matrix: Float64Array,
    private readonly size: number,
  ) {
    this.vectors = Array.from(this.factors, () => new Float64Array(size));
  }

  /** As `addOuter`. The matrix is complete only after `flush`. */
  add(factor: number, places: Uint32Array, values: Float64Array): void {
    if (2 * places.length < this.size) {
      addOuter(this.matrix, this.size, factor, places, values);
      return;
    }
    const vector = this.vectors[this.waiting].fill(0);
    for (let a = 0; a < places.length; a++) vector[places[a]] = values[a];
    this.factors[this.waiting++] = factor;
    if (this.waiting === AT_ONCE) this.flush();
  }

  flush(): void {
    const { matrix, size, factors, vectors } = this;
    const [u, v, w, x, y, z] = vectors;
    for (let a = 0; a < size; a++) {
      const row = a * size;
      const fu = factors[0] * u[a];
      const fv = factors[1] * v[a];
      const fw = factors[2] * w[a];
      const fx = factors[3] * x[a];
      const fy = factors[4] * y[a];
      const fz = factors[5] * z[a];
      for (let b = 0; b <= a; b++)
        matrix[row + b] += fu * u[b] + fv * v[b] + fw * w[b] + (fx * x[b] + fy * y[b] + fz * z[b]);
    }
    factors.fill(0);
    this.waiting = 0;
  }
}
