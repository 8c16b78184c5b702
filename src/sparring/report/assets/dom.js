"use strict";

const byId = (id) => document.getElementById(id);
const countOf = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const spaced = (name) => name.replaceAll("_", " ");

// Every element is made here. A string among the children becomes a text node, and so never markup.
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function patternOf(search) {
  return search ? new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu") : null;
}
