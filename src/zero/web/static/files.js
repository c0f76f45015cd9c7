// Opening a record, and saving one.

import { ask } from "./server.js";
import { Table } from "./table.js";

export async function readRecord(file, limit, signal) {
  if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit.toLocaleString()} bytes`);
  const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error(`${file.name} can't be read as a file`)));
  const { games, warnings } = await ask("open", bytes, signal);
  const named = { name: `${file.name.replace(/\.(sgf|gib|ngf)$/i, "")}.sgf`, id: Math.random() };
  return { tables: games.map((game) => new Table({ ...game, file: named, isRecord: true })), warnings };
}

export async function saveRecord(tables, signal) {
  const games = tables.map(({ root, review, komi, rules }) => ({ nodes: root.toList(), review, komi, rules }));
  const { sgf } = await ask("save", games, signal);
  const href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
  Object.assign(document.createElement("a"), { href, download: tables[0].file.name }).click();
  for (const table of tables) table.isUnsaved = false;
}
