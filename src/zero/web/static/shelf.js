// The games of one tab of the page. A new game goes beside the others, and replaces none.

import { Table } from "./table.js";

export class Shelf {
  constructor(tables, shown = 0) {
    Object.assign(this, { tables, table: tables[shown] });
  }

  static restored(name) {
    const kept = JSON.parse(sessionStorage.getItem(`games-${name}`));
    return kept && new Shelf(kept.tables.map((each) => new Table(each)), kept.shown);
  }

  store(name) {
    try {
      const kept = { tables: this.tables, shown: this.tables.indexOf(this.table) };
      sessionStorage.setItem(`games-${name}`, JSON.stringify(kept));
    } catch {
      sessionStorage.removeItem(`games-${name}`); // They are too large, and what is there is stale.
    }
  }

  add(...tables) {
    this.tables = [...this.tables.filter((table) => !table.isBlank), ...tables];
    this.table = tables[0];
  }

  // The games that are saved with the one that is shown.
  get file() {
    return this.tables.filter((table) => table.file.id === this.table.file.id);
  }
}
