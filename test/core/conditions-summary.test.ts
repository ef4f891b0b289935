import { expect, test } from 'vitest';
import { operatorNames } from '../../core/recipes/conditions-summary.js';

test("a table's many operators are named by their kinds, and a few by their columns", () => {
  const namesOf = (columns) => {
    const names = [...columns.flatMap((column) => [`blank:${column}`, `zero:${column}`]), 'unit:hours'];
    return operatorNames({ operators: names.map((name) => ({ name })) });
  };
  expect(namesOf(['a', 'b', 'c'])).toEqual(['blank (3 columns)', 'zero (3 columns)', 'unit:hours']);
  expect(namesOf(['a'])).toEqual(['blank:a', 'zero:a', 'unit:hours']);
});
