// Making elements. Text from the trace reaches the document only through these, and so only as text.

/** @typedef {string | Node | false | null | undefined} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child[]} children */
export const present = (children) => /** @type {(string | Node)[]} */ (children.filter(Boolean));

/**
 * @param {string} selector a tag and any classes, such as `p.note`
 * @param {Child[]} children
 */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(" ").trim();
  node.append(...present(children));
  return node;
}

/**
 * @param {string} classes such as `link.quiet`
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(classes, action, ...children) {
  const node = /** @type {HTMLButtonElement} */ (element(`button.${classes}`, ...children));
  node.type = "button";
  node.onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return node;
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(Math.min(value, most), least);
