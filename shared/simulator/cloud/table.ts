const NO_ROWS: ReadonlySet<never> = new Set();

/** Rows by id, and by whatever keys `keysOf` gives. Change an indexed field only through `update`. */
export class Table<Row extends { id: string }> {
  private readonly rows = new Map<string, Row>();
  private readonly index = new Map<string, Set<Row>>();
  private readonly keysOf: (row: Row) => string[];

  constructor(keysOf: (row: Row) => string[] = () => []) {
    this.keysOf = keysOf;
  }

  get(id: string): Row | undefined {
    return this.rows.get(id);
  }

  all(): Row[] {
    return [...this.rows.values()];
  }

  /** Keys ignore case, as the services' databases do. */
  under(key: string): ReadonlySet<Row> {
    return this.index.get(key.toLowerCase()) ?? NO_ROWS;
  }

  first(key: string): Row | undefined {
    for (const row of this.under(key)) return row;
    return undefined;
  }

  add(row: Row): Row {
    this.rows.set(row.id, row);
    this.file(row);
    return row;
  }

  update(row: Row, changes: Partial<Row>): void {
    this.unfile(row);
    Object.assign(row, changes);
    this.file(row);
  }

  remove(row: Row): void {
    this.rows.delete(row.id);
    this.unfile(row);
  }

  private file(row: Row): void {
    for (const key of this.keysOf(row)) {
      const folded = key.toLowerCase();
      const rows = this.index.get(folded);
      if (rows) rows.add(row);
      else this.index.set(folded, new Set([row]));
    }
  }

  private unfile(row: Row): void {
    for (const key of this.keysOf(row)) this.index.get(key.toLowerCase())?.delete(row);
  }
}
