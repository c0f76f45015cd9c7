// The form that starts a game against Zero.

import { byId, html } from "./dom.js";
import { ask } from "./server.js";
import { Table } from "./table.js";

export const form = byId("new-game");
const FIELDS = ["size", "colour", "handicap", "komi", "rules", "strength"];
const FULL_STRENGTHS = [400, 1600, 20000];

export const rulesOptions = (model) => model.rules.map((name) => html("option", {}, name));

export function setUpForm(model) {
  const levels = model.levels.map((level) => html("option", { value: `level=${level}` }, `Level ${level}`));
  const full = FULL_STRENGTHS.map((n) => html("option", { value: `simulations=${n}` }, `${n.toLocaleString()} visits`));
  form.strength.append(...levels, ...full);
  form.rules.append(...rulesOptions(model));
  form.size.readOnly = !model.fits_any_board;
  const usualKomi = () => (+form.handicap.value ? 0.5 : /Japanese|Korean/.test(form.rules.value) ? 6.5 : model.komi);
  const first = { size: model.size, komi: model.komi, strength: full[0].value };
  const { isKomiTyped, ...values } = { ...first, ...JSON.parse(sessionStorage.getItem("form")) };
  for (const name of FIELDS) if (name in values) form[name].value = values[name];
  form.isKomiTyped = isKomiTyped;
  form.komi.oninput = () => (form.isKomiTyped = true);
  form.handicap.onchange = form.rules.onchange = () => form.isKomiTyped || (form.komi.value = usualKomi());
}

export function storeForm() {
  const values = Object.fromEntries(FIELDS.map((name) => [name, form[name].value]));
  sessionStorage.setItem("form", JSON.stringify({ ...values, isKomiTyped: form.isKomiTyped }));
}

export function gameAgainstZero(terms, human, stones = []) {
  const names = { PB: [human ? "Zero" : "You"], PW: [human ? "You" : "Zero"] };
  const handicap = stones.length ? { HA: [`${stones.length}`], AB: stones } : {};
  return Table.empty(terms, { ...names, ...handicap }, { human });
}

export async function newGame(signal) {
  const terms = { size: +form.size.value, komi: +form.komi.value, rules: form.rules.value };
  const stones = await ask(`handicap?stones=${+form.handicap.value}`, terms, signal);
  return gameAgainstZero(terms, +form.colour.value, stones);
}
