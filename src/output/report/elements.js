// The data, and the small parts that every page is made of. Strings only ever become text nodes.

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

/** Replaces all that is in `node`. */
function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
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
/** Text as searches compare it: without letter case or accents. */
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

/** Wilson's 95% interval for the share of `count` in `total`, such as "43–59%". */
function interval(count, total) {
  const z = 1.96;
  const centre = (count + (z * z) / 2) / (total + z * z);
  const reach = (z * Math.sqrt((count * (total - count)) / total + (z * z) / 4)) / (total + z * z);
  const digits = reach < 0.005 ? 1 : 0;
  const [low, high] = [Math.max(0, centre - reach), centre + reach].map((end) => (100 * end).toFixed(digits));
  return `${low}–${high}%`;
}

const dateFormat = (parts) => new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" }).format;
const asDay = dateFormat({ day: "numeric", month: "short", year: "numeric" });
const asDayOfYear = dateFormat({ day: "numeric", month: "short" });
const asMonth = dateFormat({ month: "short", year: "numeric" });
const asQuarter = (time) => `Q${1 + Math.floor(new Date(time).getUTCMonth() / 3)} ${asYear(time)}`;
const asYear = dateFormat({ year: "numeric" });

/** Colours the largest of some senses or topics. Colours go by id, so that they last when an update changes the shares. */
function colour(groups) {
  const coloured = groups.filter((group) => !group.mixed).slice(0, COLOURS).map((group) => group.id).sort((a, b) => a - b);
  for (const group of groups) group.colour = `c${coloured.indexOf(group.id) + 1}`;
}

/** Sorts and colours each target's senses, and lists its topics. */
function prepared(results) {
  const bySize = (a, b) => !!a.mixed - !!b.mixed || b.posts - a.posts || a.id - b.id;
  for (const target of results.targets) {
    // Teaching can leave a sense or a topic that was found without posts.
    target.senses = target.senses.filter((sense) => sense.posts > 0 || target.named.includes(sense.id)).sort(bySize);
    for (const sense of target.senses) sense.clusters = sense.clusters.filter((topic) => topic.posts > 0);
    target.topics = target.senses.flatMap((sense) => sense.clusters).sort(bySize);
    for (const topic of target.topics) topic.id = topic.topic;
    colour(target.senses);
    colour(target.topics);
  }
  return results;
}

let data = prepared(JSON.parse(document.getElementById("data").textContent));

/** What `senseflow review` adds to a target's page. A saved report has none of it. */
const editor = {};

const NO_SENSE = { id: 0, name: "no sense", colour: "c0", words: [], clusters: [] };
const senseOf = (target, id) => target.senses.find((sense) => sense.id === id) ?? NO_SENSE;
const topicOf = (target, id) => target.topics.find((topic) => topic.id === id);
const meanings = (target) => target.senses.filter((sense) => !sense.mixed);

/** A sense's id on its colour. A topic, or what has no id, gets a dot. */
function badge(group) {
  if (group.topic || !group.id) return html("span", { class: `dot ${group.colour}` });
  return html("span", { class: `badge ${group.colour}`, title: `Sense ${group.id}` }, group.id);
}

const named = (group) => [badge(group), " ", theirs(group.name)];

function shareBar(target) {
  const rest = { colour: "c0", share: sum(target.senses.slice(COLOURS).map((sense) => sense.share)) };
  const parts = [...target.senses.slice(0, COLOURS), rest].filter((sense) => sense.share > 0);
  return html("span", { class: "bar", "aria-hidden": true },
    parts.map((sense) => html("i", { class: sense.colour, style: { flexGrow: 1000 * sense.share } })));
}

/** When a shift happened, as exactly as the posts tell. */
function shiftDates({ earliest, latest }) {
  const [from, to] = [earliest, latest].map((day) => asDay(day * DAY));
  if (from === to) return `on ${from}`;
  return `between ${asYear(earliest * DAY) === asYear(latest * DAY) ? asDayOfYear(earliest * DAY) : from} and ${to}`;
}

/** How the share of `mover`, a sense or a topic, changed. `counting` is "distinct" or "posts". */
function shiftSentence(mover, shift, counting = "distinct") {
  const [before, after] = shift.shares[counting];
  return [named(mover), after > before ? " rose from " : " fell from ", html("b", {}, percent(before)), " to ",
    html("b", {}, percent(after)), ` ${shiftDates(shift)}`];
}

const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), children);
const tile = (count, text) => html("div", { class: "card tile" }, html("b", {}, number(count)), text);
const aside = (...children) => html("p", { class: "aside" }, children);
const note = (...children) => html("p", { class: "note" }, children);
const folded = (title, ...children) => html("details", {}, html("summary", {}, title), children);
const button = (attributes, ...children) => html("button", { type: "button", ...attributes }, children);

/** Buttons of which one is pressed. `options` has the text for each value. */
function choice(label, options, chosen, onChoose) {
  const buttons = Object.entries(options).map(([value, text]) => button({
    "aria-pressed": value === chosen,
    onclick: (event) => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === event.currentTarget);
      onChoose(value);
    },
  }, text));
  return html("span", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/** On a narrow screen each row becomes a block, whose cells show their `data-heading`. */
function table(headings, rows) {
  const isNumber = (column) => rows.some((row) => typeof row[column] === "number");
  const cell = (value, column) => html("td", { class: isNumber(column) ? "number" : "", "data-heading": headings[column] },
    typeof value === "number" ? number(value) : value);
  const heading = (text, column) => html("th", { scope: "col", class: isNumber(column) ? "number" : "" }, text);
  return html("table", {},
    html("thead", {}, html("tr", {}, headings.map(heading))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell)))));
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
