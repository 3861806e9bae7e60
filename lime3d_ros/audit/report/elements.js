// Building elements and words. Children are appended as text, never parsed, so names stay text.

const DATA = JSON.parse(document.getElementById("data").textContent);

// Each kind of finding: its name, and the objects that its share is taken of.
const KINDS = new Map([
  ["wrong", ["Wrong", "those with ground truth"]],
  ["disagreement", ["Models disagree", "those compared"]],
  ["label_change", ["Label changed", "those followed"]],
  ["fragile", ["Fragile", "those recognised"]],
  ["ground", ["Evidence on ground", "those recognised"]],
  ["low_confidence", ["Low confidence", "those recognised"]],
]);

// el("p.quiet", {title: "…"}, "text", child)
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { kind, style, ...properties } = children.shift();
    if (kind) element.style.setProperty("--kind", `var(--${kind})`);
    Object.assign(element.style, style);
    Object.assign(element, properties);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const hex = (rgb) => "#" + rgb.toString(16).padStart(6, "0");
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${(share * 100).toFixed(share % 1 && (share < 0.0995 || share > 0.99) ? 1 : 0)} %`;
const spaced = (name) => name.replaceAll("_", " ");
const kindTag = (kind) => el("span.tag", { kind }, KINDS.get(kind)[0]);

function clock(seconds) {
  const tenths = Math.round(Math.abs(seconds) * 10);
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return `${seconds < 0 ? "-" : ""}${Math.floor(tenths / 600)}:${rest}`;
}

function moment({ recording, offset_s }) {
  const { recordings } = DATA.summary;
  const name = recordings.length > 1 ? recordings[recording].path.split(/[\\/]/).pop() + " " : "";
  return name + clock(offset_s);
}

function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return el("dl.facts", given.map(([name, value]) => el("div", el("dt", name), el("dd", value))));
}
