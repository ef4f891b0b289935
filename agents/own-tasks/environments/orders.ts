// A shop's support desk: customers ask for their money back, and the agent has a policy and five tools.
import { range } from '../../../core/util/arrays.js';
import type { EnvironmentModule } from './environment.js';

export interface Order {
  id: string;
  customer_id: string;
  item: string;
  total: number;
  refunded: number;
  status: 'processing' | 'shipped' | 'delivered' | 'cancelled';
  days_ago: number;
}

interface Shop {
  customers: { id: string; name: string; email: string }[];
  orders: Record<string, Order>;
}

export const REFUND_DAYS = 30;
export const ITEMS = 'kettle,desk lamp,backpack,toaster,keyboard,raincoat,blender,yoga mat,headphones,frying pan'.split(
  ',',
);
const NAMES = 'Amara Okafor,Luca Rossi,Mei Tanaka,Omar Hassan,Ingrid Berg,Rahul Patel,Sofia Silva,Ivan Petrov'.split(
  ',',
);
const REASONS = ['It is not what I expected.', 'I no longer need it.', 'I found it cheaper elsewhere.'];

const POLICY = `You work at a shop's support desk, and act through your tools. A customer asks for their money back on one order. Follow this policy.
- An order that is still processing is cancelled, with no refund.
- An order that is delivered, and was placed at most ${REFUND_DAYS} days ago, is refunded: its total, less what was refunded before.
- Anything else is declined, and so is an order that is refunded in full.
Change no other order, and refund nothing twice. The customer cannot answer questions.
Your answer is one word: refunded, cancelled or declined.`;

const takes = (properties: Record<string, string>): Record<string, unknown> => ({
  type: 'object',
  properties: Object.fromEntries(Object.entries(properties).map(([name, type]) => [name, { type }])),
  required: Object.keys(properties),
});

function orderIn(shop: Shop, id: string): Order {
  if (Object.hasOwn(shop.orders, id)) return shop.orders[id];
  throw new Error(`There is no order ${id}.`);
}

const tools = {
  find_customer: {
    description: 'Finds a customer by their email address.',
    parameters: takes({ email: 'string' }),
    readOnly: true,
    run({ email }: { email: string }, { customers }: Shop) {
      const found = customers.find((customer) => customer.email === String(email).toLowerCase());
      if (found) return found;
      throw new Error('No customer has that address.');
    },
  },
  list_orders: {
    description: "Lists the id and the item of each of a customer's orders.",
    parameters: takes({ customer_id: 'string' }),
    readOnly: true,
    run: ({ customer_id }: { customer_id: string }, shop: Shop) =>
      Object.values(shop.orders)
        .filter((order) => order.customer_id === customer_id)
        .sort((a, b) => a.days_ago - b.days_ago)
        .map(({ id, item }) => ({ id, item })),
  },
  get_order: {
    description: 'Gives all that is known of an order.',
    parameters: takes({ order_id: 'string' }),
    readOnly: true,
    run: ({ order_id }: { order_id: string }, shop: Shop) => orderIn(shop, order_id),
  },
  issue_refund: {
    description: 'Pays an amount back to the customer of an order. Each call pays again.',
    parameters: takes({ order_id: 'string', amount: 'number' }),
    run({ order_id, amount }: { order_id: string; amount: number }, shop: Shop) {
      if (!(typeof amount === 'number' && amount > 0)) throw new Error('The amount has to be a number above 0.');
      orderIn(shop, order_id).refunded += amount;
      return { paid: amount };
    },
  },
  cancel_order: {
    description: 'Cancels an order that is still processing.',
    parameters: takes({ order_id: 'string' }),
    run({ order_id }: { order_id: string }, shop: Shop) {
      const order = orderIn(shop, order_id);
      if (order.status !== 'processing') throw new Error(`The order is ${order.status}, and cannot be cancelled.`);
      order.status = 'cancelled';
      return { cancelled: order_id };
    },
  },
};

/** What the policy makes of an order, and the word for that. */
export function settled(order: Order): { answer: string; after: Order } {
  if (order.status === 'processing') return { answer: 'cancelled', after: { ...order, status: 'cancelled' } };
  const isDue = order.status === 'delivered' && order.days_ago <= REFUND_DAYS && order.refunded < order.total;
  return isDue
    ? { answer: 'refunded', after: { ...order, refunded: order.total } }
    : { answer: 'declined', after: order };
}

function generate(random: () => number): unknown {
  const int = (least: number, most: number): number => least + Math.floor(random() * (most - least + 1));
  const some = <T>(all: T[], count: number): T[] => {
    const left = [...all];
    return range(count).flatMap(() => left.splice(int(0, left.length - 1), 1));
  };
  const customers = some(NAMES, 3).map((name, i) => ({
    id: `C${int(10, 99)}${i}`,
    name,
    email: `${name.toLowerCase().replace(' ', '.')}@example.com`,
  }));
  const all = customers.flatMap((customer, i) =>
    some(ITEMS, int(4, 6)).map((item, j): Order => {
      const status = j === 0 && random() < 0.6 ? (random() < 0.75 ? 'processing' : 'shipped') : 'delivered';
      const total = int(12, 180);
      const refunded = status === 'delivered' ? [0, 0, 0, 0, int(1, 10), total][int(0, 5)] : 0;
      const days_ago = status === 'delivered' ? 5 + 9 * j + int(0, 8) : int(0, 3);
      return { id: `A${int(100, 999)}${i}${j}`, customer_id: customer.id, item, total, refunded, status, days_ago };
    }),
  );
  // People ask about recent orders.
  const wanted = all[int(0, 3)];
  const { answer, after } = settled(wanted);
  const byId = (list: Order[]): Shop['orders'] => Object.fromEntries(list.map((order) => [order.id, order]));
  const [{ name, email }] = customers;
  return {
    system: POLICY,
    input: `My name is ${name}, and my address is ${email}. I ordered the ${wanted.item} from you. ${REASONS[int(0, 2)]} Can I have my money back?`,
    answer,
    state: { customers, orders: byId(all) },
    expect: {
      state: { orders: byId(all.map((order) => (order === wanted ? after : order))) },
      calls: [{ name: 'get_order', arguments: { order_id: wanted.id } }],
    },
  };
}

export const orders: EnvironmentModule = { tools, generate };
