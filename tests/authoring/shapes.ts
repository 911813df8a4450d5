// Types that are written in the signature.

interface Row {
  /** Its name. */
  name: string;
  tags?: Array<string>;
}

type Order = 'up' | 'down';

/** Sorts rows. */
export function sort(rows: Row[], /** Which way. */ order: Order = 'up', limit?: number): string[] {
  const names = rows.map((row) => row.name).sort();
  return (order === 'up' ? names : names.reverse()).slice(0, limit);
}
