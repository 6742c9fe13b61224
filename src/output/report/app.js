// The overview, the list of targets, and moving between pages.

/** Rows are added this many at a time, so that the list is quick at any length. */
const ROWS = 200;
const ORDERS = {
  name: () => 0,
  ambiguity: (target) => target.ambiguity,
  change: (target) => target.shift?.change ?? 0,
  posts: (target) => target.posts,
};
const [page, search, order, list, more, matches] =
  ["page", "search", "order", "list", "more", "matches"].map((id) => document.getElementById(id));
let listed = [];
let current = null;
let overviewScroll = 0;

const sorted = (targets, key) => [...targets].sort((a, b) => key(b) - key(a));

/** `missing` is a target that the address names and the report lacks. */
function overviewPage(missing) {
  const total = (count) => sum(data.targets.map(count));
  const { kept, rejected } = data.summary.input ?? {};
  const senseShifts = shiftList((target) => target.shift, senseOf);
  const topicShifts = shiftList((target) => target.topic_shift, topicOf);
  return [
    html("h1", { class: "unseen" }, "Targets"),
    missing && note("This report has no target called “", theirs(missing), "”."),
    html("div", { class: "tiles" }, typeof kept === "number" && tile(kept, "records kept"),
      tile(data.targets.length, data.targets.length === 1 ? "target" : "targets"),
      tile(total((target) => meanings(target).length), "senses"),
      tile(total((target) => target.posts - target.unlabelled), "labels")),
    rejected > 0 && note(`${plural(rejected, "record")} could not be read. `, html("a", { href: "#input" }, "See where and why")),
    data.unused_names.map((line) => note(`${caption(line)}.`)),
    senseShifts && card("Largest shifts in meaning", senseShifts),
    topicShifts && html("section", { class: "card" }, folded("Largest changes of topic", topicShifts)),
  ];
}

/** The five largest shifts of one level, or null if there are none. */
function shiftList(shiftOf, moverOf) {
  const shifted = sorted(data.targets.filter(shiftOf), (target) => shiftOf(target).change);
  if (shifted.length === 0) return null;
  return html("ol", { class: "shifts" }, shifted.slice(0, 5).map((target) =>
    html("li", {}, html("a", { href: linkTo(target) }, theirs(target.target)),
      html("span", {}, shiftSentence(moverOf(target, shiftOf(target).id), shiftOf(target))))));
}

function row(target) {
  const shift = target.shift && `shifted ${asMonth(target.shift.day * DAY)}`;
  return html("li", {}, html("a", { href: linkTo(target), "aria-current": target === current },
    html("b", {}, theirs(target.target)),
    html("span", { class: "count aside" }, plural(target.posts, "post")),
    shareBar(target),
    html("span", { class: "legend" }, target.senses.length ? legend(target, 4) : html("span", { class: "aside" }, target.note)),
    html("span", { class: "when aside" }, order.value === "ambiguity" ? `ambiguity ${target.ambiguity.toFixed(2)}` : shift)));
}

/** Lists the targets that match the search: by their whole name first, then by part of it, then by their senses. */
function refreshList(rows = 0) {
  const query = plain(search.value.trim()).replace(/^#/, "");
  const fit = (target) => {
    target.key ??= plain(target.target);
    if (target.key.includes(query)) return target.key === query ? 4 : target.key.startsWith(query) ? 3 : 2;
    target.words ??= plain(["", ...[...target.senses, ...target.topics].map((group) => group.name),
      ...target.senses.flatMap((sense) => sense.words.map(([word]) => word))].join(" "));
    return target.words.includes(` ${query}`) ? 1 : 0;
  };
  listed = sorted(data.targets, ORDERS[order.value]);
  if (query) listed = sorted(listed.filter(fit), fit);
  matches.textContent = (query ? `${number(listed.length)} of ` : "") + plural(data.targets.length, "target");
  document.body.classList.toggle("searching", !!query);
  list.replaceChildren();
  extendList(Math.max(rows, ROWS));
}

function extendList(rows) {
  list.append(...listed.slice(list.children.length, list.children.length + rows).map(row));
  more.hidden = list.children.length === listed.length;
}

/** Draws the page that the address names. */
function drawPage() {
  const name = new URLSearchParams(location.hash.slice(1)).get("target");
  current = name && (data.targets.find((target) => target.target === name) ??
    data.targets.find((target) => target.target.toLowerCase() === name.trim().toLowerCase()));
  const view = current ? "target" : location.hash === "#input" ? "account" : "overview";
  document.body.dataset.view = view;
  document.title = current ? `${visible(current.target)} · senseflow` : "senseflow report";
  refill(page, { target: () => targetPage(current), account: accountPage, overview: () => overviewPage(name) }[view]());
  document.getElementById("to-overview").setAttribute("aria-current", view !== "account");
  document.getElementById("to-account").setAttribute("aria-current", view === "account");
  list.querySelectorAll("a").forEach((link, index) => link.setAttribute("aria-current", listed[index] === current));
  drawFigures();
}

/** Moves to the page that the address names. The overview comes back as it was left. */
function showPage() {
  const wasOverview = document.body.dataset.view === "overview";
  const lastOpened = list.querySelector("[aria-current=true]");
  const searching = document.activeElement === search;
  if (wasOverview) overviewScroll = scrollY;
  drawPage();
  const comesBack = location.hash === "" && !searching;
  list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, comesBack ? overviewScroll : 0);
  if (!searching) (comesBack && lastOpened ? lastOpened : page).focus({ preventScroll: true });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target !== search && event.target.closest("input, select, dialog")) return;
  const links = [search, ...list.querySelectorAll("a")];
  const at = links.indexOf(event.target);
  const open = (target) => {
    if (!target) return;
    // Otherwise the next key would be typed into the search box.
    search.blur();
    location.hash = linkTo(target);
  };
  const step = (by) => open(listed[listed.indexOf(current) + by]);
  const actions = {
    ...(at >= 0 && { ArrowDown: () => links[at + 1]?.focus(), ArrowUp: () => links[at - 1]?.focus() }),
    ...(at === 0 ? { Enter: () => open(listed[0]) }
      : { "/": () => search.select(), j: () => step(1), k: () => step(-1) }),
  };
  if (!Object.hasOwn(actions, event.key)) {
    if (current && event.target !== search) editor.onKey?.(current, event);
    return;
  }
  event.preventDefault();
  if (event.key === "/") search.focus();
  actions[event.key]();
}

search.addEventListener("input", () => {
  refreshList();
  // Where the list is out of sight, go to it.
  if (!list.offsetParent) location.hash = "";
});
order.addEventListener("change", () => refreshList());
more.addEventListener("click", () => extendList(ROWS));
addEventListener("keydown", onKey);
addEventListener("resize", drawFigures);
addEventListener("hashchange", showPage);

history.scrollRestoration = "manual";
order.value = data.ranked ? "ambiguity" : "name";
refreshList();
// In a notebook's frame, the page must not take the keyboard from the cell that is being edited.
if (window === top) showPage();
else drawPage();
