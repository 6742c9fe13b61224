// The data, and the small parts that every page is made of. Strings only ever become text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = 9;
const DAY = 86400000;

/** Control codes, and marks that would reorder the text around them, are shown by number. */
function visible(text) {
  return String(text).replace(
    /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `⟨U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, visible(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child || child === 0) node.append(visible(child));
  }
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** The user's words, kept from changing the direction of ours. */
const theirs = (text) => html("bdi", {}, text);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const number = new Intl.NumberFormat("en", { maximumFractionDigits: 3 }).format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const linkTo = (target) => `#${new URLSearchParams({ target: target.target })}`;

const dateFormat = (parts) => new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" }).format;
const asDay = dateFormat({ day: "numeric", month: "short", year: "numeric" });
const asMonth = dateFormat({ month: "short", year: "numeric" });
const asQuarter = (time) => `Q${1 + Math.floor(new Date(time).getUTCMonth() / 3)} ${asYear(time)}`;
const asYear = dateFormat({ year: "numeric" });

for (const target of data.targets) {
  target.senses.sort((a, b) => b.posts - a.posts || a.id - b.id);
  // Colours go by id, so that a sense keeps its colour when an update changes the shares.
  const coloured = target.senses.slice(0, COLOURS).map((sense) => sense.id).sort((a, b) => a - b);
  for (const sense of target.senses) sense.colour = `c${coloured.indexOf(sense.id) + 1}`;
}

const senseOf = (target, id) =>
  target.senses.find((sense) => sense.id === id) ?? { id, name: "other senses", colour: "c0" };
const badge = (sense) => html("span", { class: `badge ${sense.colour}`, title: `Sense ${sense.id}` }, sense.id);

function shareBar(target) {
  const rest = { colour: "c0", share: sum(target.senses.slice(COLOURS).map((sense) => sense.share)) };
  const parts = [...target.senses.slice(0, COLOURS), rest].filter((sense) => sense.share > 0);
  return html("span", { class: "bar", "aria-hidden": true },
    parts.map((sense) => html("i", { class: sense.colour, style: { flexGrow: 1000 * sense.share } })));
}

function shiftSentence(target) {
  const { date, sense, shares } = target.shift;
  const mover = senseOf(target, sense);
  return [badge(mover), " ", theirs(mover.name), shares[1] > shares[0] ? " rose from " : " fell from ", html("b", {}, percent(shares[0])), " to ",
    html("b", {}, percent(shares[1])), ` around ${asDay(new Date(date))}`];
}

const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), children);
const tile = (count, text) => html("div", { class: "card tile" }, html("b", {}, number(count)), text);
const aside = (...children) => html("p", { class: "aside" }, children);
const folded = (title, ...children) => html("details", {}, html("summary", {}, title), children);

function table(headings, rows) {
  const cell = (value) =>
    typeof value === "number" ? html("td", { class: "number" }, number(value)) : html("td", {}, value);
  const isNumber = (column) => rows.some((row) => typeof row[column] === "number");
  const heading = (text, column) => html("th", { scope: "col", class: isNumber(column) ? "number" : "" }, text);
  return html("div", { class: "scrolls", tabindex: 0 }, html("table", {},
    html("thead", {}, html("tr", {}, headings.map(heading))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell))))));
}

/** A box whose content is `draw(width)`, drawn again by `drawFigures` when the width changes. */
function figure(draw) {
  return Object.assign(html("div", { class: "figure" }), { draw });
}

function drawFigures() {
  for (const box of document.querySelectorAll(".figure")) {
    if (box.drawnAt !== box.clientWidth) box.replaceChildren(box.draw((box.drawnAt = box.clientWidth)));
  }
}
