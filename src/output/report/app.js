// The overview, the list of targets, and moving between pages.

/** Rows are added this many at a time, so that the list is quick at any length. */
const ROWS = 200;
const ORDERS = {
  name: () => 0,
  ambiguity: (target) => target.ambiguity,
  change: (target) => target.shift?.change ?? 0,
  posts: (target) => target.posts,
};
const [page, search, order, list, more, matches, theme] =
  ["page", "search", "order", "list", "more", "matches", "theme"].map((id) => document.getElementById(id));
let listed = [];
let current = null;

const sorted = (targets, key) => [...targets].sort((a, b) => key(b) - key(a));

function overviewPage() {
  const total = (count) => sum(data.targets.map(count));
  const shifted = sorted(data.targets.filter((target) => target.shift), ORDERS.change);
  const { kept, rejected } = data.summary.input ?? {};
  return [
    html("h1", { class: "unseen" }, "Targets"),
    html("div", { class: "tiles" }, typeof kept === "number" && tile(kept, "records kept"),
      tile(data.targets.length, data.targets.length === 1 ? "target" : "targets"),
      tile(total((target) => target.senses.length), "senses"),
      tile(total((target) => target.posts - target.unlabelled), "labels")),
    rejected > 0 && html("p", { class: "note" }, `${plural(rejected, "record")} could not be read. `,
      html("a", { href: "#input" }, "See where and why")),
    shifted.length > 0 && card("Largest shifts in meaning", html("ol", { class: "shifts" }, shifted.slice(0, 5).map((target) =>
      html("li", {}, html("a", { href: linkTo(target) }, theirs(target.target)), html("span", {}, shiftSentence(target)))))),
  ];
}

function row(target) {
  const shift = target.shift && `shifted ${asMonth(new Date(target.shift.date))}`;
  return html("li", {}, html("a", { href: linkTo(target), "aria-current": target === current },
    html("b", {}, theirs(target.target)),
    html("span", { class: "count aside" }, plural(target.posts, "post")),
    shareBar(target),
    html("span", { class: "legend" }, target.senses.length ? legend(target, 4) : html("span", { class: "aside" }, target.note)),
    html("span", { class: "when aside" }, order.value === "ambiguity" ? `ambiguity ${target.ambiguity.toFixed(2)}` : shift)));
}

/** Lists the targets that match the search: by their whole name first, then by part of it, then by their senses. */
function refreshList() {
  const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const query = plain(search.value.trim()).replace(/^#/, "");
  const fit = (target) => {
    target.key ??= plain(target.target);
    if (target.key.includes(query)) return target.key === query ? 4 : target.key.startsWith(query) ? 3 : 2;
    target.words ??= plain(target.senses.map((sense) => ` ${sense.name} ${sense.words.map(([word]) => word).join(" ")}`).join(""));
    return target.words.includes(` ${query}`) ? 1 : 0;
  };
  listed = sorted(data.targets, ORDERS[order.value]);
  if (query) listed = sorted(listed.filter(fit), fit);
  matches.textContent = (query ? `${number(listed.length)} of ` : "") + plural(data.targets.length, "target");
  document.body.classList.toggle("searching", !!query);
  list.replaceChildren();
  extendList();
}

function extendList() {
  list.append(...listed.slice(list.children.length, list.children.length + ROWS).map(row));
  more.hidden = list.children.length === listed.length;
}

function showPage() {
  const name = new URLSearchParams(location.hash.slice(1)).get("target");
  current = data.targets.find((target) => target.target === name);
  const view = current ? "target" : location.hash === "#input" ? "account" : "overview";
  document.body.dataset.view = view;
  document.title = current ? `${visible(current.target)} · senseflow` : "senseflow report";
  page.replaceChildren();
  fill(page, {}, { target: targetPage, account: accountPage, overview: overviewPage }[view](current));
  document.getElementById("to-overview").ariaCurrent = view !== "account";
  document.getElementById("to-account").ariaCurrent = view === "account";
  list.querySelectorAll("a").forEach((link, index) => (link.ariaCurrent = listed[index] === current));
  list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, 0);
  drawFigures();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target === order) return;
  const links = [search, ...list.querySelectorAll("a")];
  const at = links.indexOf(event.target);
  const open = (target) => target && (location.hash = linkTo(target));
  const step = (by) => open(listed[listed.indexOf(current) + by]);
  const actions = {
    ...(at >= 0 && { ArrowDown: () => links[at + 1]?.focus(), ArrowUp: () => links[at - 1]?.focus() }),
    ...(at === 0 ? { Enter: () => open(listed[0]) && page.focus({ preventScroll: true }) }
      : { "/": () => search.select(), j: () => step(1), k: () => step(-1) }),
  };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  if (event.key === "/") search.focus();
  actions[event.key]();
}

search.addEventListener("input", () => {
  refreshList();
  // Where the list is out of sight, go to it.
  if (!list.offsetParent) location.hash = "";
});
order.addEventListener("change", refreshList);
more.addEventListener("click", extendList);
theme.addEventListener("click", () => {
  const root = document.documentElement.style;
  const dark = root.colorScheme ? root.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.colorScheme = dark ? "light" : "dark";
});
addEventListener("keydown", onKey);
addEventListener("resize", drawFigures);
addEventListener("hashchange", () => {
  const searching = document.activeElement === search;
  showPage();
  if (!searching) page.focus({ preventScroll: true });
});

order.value = data.ranked ? "ambiguity" : "name";
refreshList();
showPage();
