import { clamp, range } from '../../core/util/arrays.js';
import { Random } from '../../core/util/random.js';

/**
 * Made-up loan applications. Repayment follows the debt against the income, the years in work and the home. Young
 * applicants earn less and have worked less, so the same error in a form weighs more for them.
 */
export function loanRows(rows: number, seed: number): Record<string, string | number | null>[] {
  const random = new Random('loans', seed);
  return range(rows).map(() => {
    const age = 19 + Math.floor(50 * random.next() ** 1.4);
    const sex = random.pick(['female', 'male']);
    const worked = Math.floor((age - 18) * random.between(0.2, 0.9));
    const income = Math.round(Math.exp(10.1 + 0.025 * worked + (sex === 'male' ? 0.1 : 0) + 0.35 * random.normal()));
    const amount = 100 * Math.round(Math.exp(4.6 + 0.5 * random.normal()));
    const home = random.chance(clamp((age - 20) / 50, 0.05, 0.8)) ? 'own' : random.pick(['rent', 'rent', 'family']);
    const late = Math.floor(-1.2 * Math.log(1 - random.next()));
    const merit = 1.2 - 2.6 * Math.log((3 * amount) / income) + 0.04 * worked + (home === 'own' ? 0.5 : 0) - 0.7 * late;
    return {
      age,
      sex,
      years_worked: worked,
      income: random.chance(0.02) ? null : income,
      amount,
      home,
      purpose: random.pick(['car', 'education', 'furniture', 'business']),
      late_payments: late,
      label: merit + random.normal() > 0 ? 'repaid' : 'defaulted',
    };
  });
}
