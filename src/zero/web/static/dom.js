// Helpers that build elements. They never parse markup, so a record's text can't inject HTML.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export const signed = (points) =>
  points.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: 1, maximumFractionDigits: 1 });

// `buttons` are [text, action] pairs. The elements are reused, since replacing one during a press would lose the click.
export function fillButtons(row, buttons) {
  while (row.children.length > buttons.length) row.lastChild.remove();
  buttons.forEach(([text, onclick], place) => {
    const button = Object.assign(row.children[place] ?? row.appendChild(html("button")), { onclick });
    if (button.textContent !== text) button.textContent = text;
  });
}

export function say(text) {
  byId("message").textContent = text;
  byId("message").hidden = !text;
}
