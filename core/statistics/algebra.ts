// Symmetric matrices are square arrays, row by row, of which only the lower triangle is read or kept up to date.

export const Z_95 = 1.959964;
/** The normal quantile of 80% power. */
export const Z_POWER = 0.841621;

export function sigmoid(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** `target += factor * values` */
export function addScaled(target: Float64Array, factor: number, values: Float64Array): void {
  for (let i = 0; i < target.length; i++) target[i] += factor * values[i];
}

/** Adds `factor` times the outer product of a sparse vector, whose `places` rise, with itself. */
export function addOuter(
  matrix: Float64Array,
  size: number,
  factor: number,
  places: Uint32Array,
  values: Float64Array,
): void {
  for (let a = 0; a < places.length; a++) {
    const row = places[a] * size;
    const scaled = factor * values[a];
    for (let b = 0; b <= a; b++) matrix[row + places[b]] += scaled * values[b];
  }
}

/** The product of a symmetric matrix and a vector. */
export function times(matrix: Float64Array, vector: Float64Array): Float64Array {
  const size = vector.length;
  const product = new Float64Array(size);
  for (let i = 0; i < size; i++) {
    let total = matrix[i * size + i] * vector[i];
    for (let k = 0; k < i; k++) {
      total += matrix[i * size + k] * vector[k];
      product[k] += matrix[i * size + k] * vector[i];
    }
    product[i] += total;
  }
  return product;
}

/** The factor `L` of a positive definite matrix `L Lᵀ`. It overwrites the matrix. */
export class Cholesky {
  constructor(
    private readonly lower: Float64Array,
    private readonly size: number,
  ) {
    for (let i = 0; i < size; i++) {
      const row = i * size;
      for (let j = 0; j <= i; j++) {
        const other = j * size;
        let rest = lower[row + j];
        for (let k = 0; k < j; k++) rest -= lower[row + k] * lower[other + k];
        if (j < i) lower[row + j] = rest / lower[other + j];
        else if (rest > 0) lower[row + i] = Math.sqrt(rest);
        else throw new RangeError('The matrix is not positive definite.');
      }
    }
  }

  /** `vᵀ A⁻¹ v` */
  quadratic(vector: Float64Array): number {
    const half = this.forward(vector);
    return dot(half, half);
  }

  /** `A⁻¹ v` */
  solve(vector: Float64Array): Float64Array {
    const { lower, size } = this;
    const x = this.forward(vector);
    for (let i = size - 1; i >= 0; i--) {
      x[i] /= lower[i * size + i];
      const known = x[i];
      for (let k = 0; k < i; k++) x[k] -= lower[i * size + k] * known;
    }
    return x;
  }

  private forward(vector: Float64Array): Float64Array {
    const { lower, size } = this;
    const x = vector.slice();
    for (let i = 0; i < size; i++) {
      let rest = x[i];
      for (let k = 0; k < i; k++) rest -= lower[i * size + k] * x[k];
      x[i] = rest / lower[i * size + i];
    }
    return x;
  }
}

export function rootMeanSquare(values: ArrayLike<number>): number {
  return Math.sqrt(dot(values, values) / values.length);
}
