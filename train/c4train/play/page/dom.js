// Text only ever goes into the page as text.

export const byId = (id) => document.getElementById(id);
export const isTyping = () => document.activeElement.matches("input:not([type=checkbox])");

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Leaves an unchanged text alone, so that a screen reader doesn't say it again.
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Makes a parent's children only when `key` changes, so that they keep the focus and their animations.
export function fill(parent, key, makeChildren) {
  if (parent.dataset.key === String(key)) return;
  parent.dataset.key = key;
  parent.replaceChildren(...makeChildren());
}

export const upTo = (count) => Array.from({ length: count }, (_, index) => index);
