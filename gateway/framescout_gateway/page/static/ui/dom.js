// Builds elements. Strings only ever become text nodes and attribute values, never markup.

export const byId = (id) => document.getElementById(id);

/** `el("a.card.wide", {href, onclick}, ...children)`. Null and false are left out wherever they stand. */
export const el = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export const icon = (name) => svg("svg.icon", { "aria-hidden": "true" }, svg("use", { href: `#i-${name}` }));

export const iconButton = (name, label, onclick) =>
  el("button.quiet.round", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter(Boolean));
  return parent;
}

/** The page's security policy forbids style attributes, but not this. */
export function styled(element, properties) {
  for (const property of Object.entries(properties)) element.style.setProperty(...property);
  return element;
}

export function setTitle(subject) {
  document.title = `${subject} · Framescout`;
}

function builder(create) {
  return (selector, attributes = {}, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    if (classes.length) element.classList.add(...classes);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
    return fill(element, ...children);
  };
}
